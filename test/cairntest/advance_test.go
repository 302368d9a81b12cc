package cairntest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestAJumpByTheTTLEndsAKeyAndAField(t *testing.T) {
	s := begin(t)
	for range 50 {
		s.expect("SET lasting v EX 7200", "OK")
		s.expect("HSETEX hash EX 3600 FIELDS 1 brief v", "1")
		s.expect("SET brief v EX 3600", "OK")
		s.Advance(time.Hour)
		// DBSIZE expires nothing itself.
		s.expect("DBSIZE", "1")
	}
	s.expectPart("INFO stats", "expired_keys:50\r")
	s.expectPart("INFO stats", "expired_subkeys:50\r")
}

func TestAdvanceExpiresMoreKeysThanATickWould(t *testing.T) {
	s := begin(t)
	fill := "for i = 1, 100000 do redis.call('SET', i, 'v', 'EX', 3600) redis.call('HSETEX', 'h', 'EX', 3600, 'FIELDS', 1, i, 'v') end return 1"
	must(t, s.client.Eval(t.Context(), fill, nil).Err())
	s.Advance(time.Hour)
	s.expect("DBSIZE", "0")
}

func TestNotificationsAreAheadOfWhatFollowsAdvance(t *testing.T) {
	s := begin(t, "notify-keyspace-events Ex")
	subscriber := s.client.Subscribe(t.Context(), "__keyevent@0__:expired", "later")
	defer subscriber.Close()
	s.await("PUBSUB NUMSUB later", "1")
	s.expect("SET k v EX 3600", "OK")
	s.Advance(time.Hour)
	s.expect("PUBLISH later marker", "1")
	for _, want := range []string{"k", "marker"} {
		message, err := subscriber.ReceiveMessage(t.Context())
		must(t, err)
		if message.Payload != want {
			t.Fatalf("got %v, not %s", message, want)
		}
	}
}

func TestAdvanceAnswersBlockingCommandsAtTheirTimeout(t *testing.T) {
	s := begin(t)
	for line, want := range map[string]string{
		"BLPOP list 3600":                      redis.Nil.Error(),
		"BZPOPMIN zset 3600":                   redis.Nil.Error(),
		"XREAD BLOCK 3600000 STREAMS stream $": redis.Nil.Error(),
		"WAIT 1 3600000":                       "0",
		"WAITAOF 0 1 3600000":                  "[1 0]",
	} {
		reply := s.block(line)
		s.Advance(30 * time.Minute)
		s.expectPart("INFO clients", "blocked_clients:1\r")
		s.Advance(30 * time.Minute)
		s.expectPart("INFO clients", "blocked_clients:0\r")
		s.expectReply(reply, want)
	}
}

func TestTheClockRunsByItself(t *testing.T) {
	s := begin(t)
	s.Advance(time.Hour)
	s.expect("BLPOP list 0.01", redis.Nil.Error())
	s.expect("SET k v PX 1", "OK")
	s.await("DBSIZE", "0")
}

func TestTimeShowsTheJumpsAndACrashKeepsThem(t *testing.T) {
	s := begin(t)
	s.Advance(24 * time.Hour)
	s.Crash()
	s.Advance(24 * time.Hour)
	earliest := s.Now().Truncate(time.Microsecond)
	told, err := s.client.Time(t.Context()).Result()
	must(t, err)
	if told.Before(earliest) || told.After(s.Now()) || time.Until(s.Now()).Round(time.Hour) != 48*time.Hour {
		t.Errorf("TIME is %v, and Now is %v", told, s.Now())
	}
}

func (s *story) leaveEntryPending() {
	s.expect("XGROUP CREATE stream group 0 MKSTREAM", "OK")
	s.expect("XADD stream 1-1 f v", "1-1")
	s.expectPart("XREADGROUP GROUP group first STREAMS stream >", "1-1")
}

func TestPendingEntriesGrowIdle(t *testing.T) {
	s := begin(t)
	s.leaveEntryPending()
	const claim = "XAUTOCLAIM stream group second 3600000 0 JUSTID"
	s.expect(claim, "[0-0 [] []]")
	s.Advance(time.Hour)
	s.expect(claim, "[0-0 [1-1] []]")
}

func TestOneJumpKeepsTheOrderOfAClaimAndATimeout(t *testing.T) {
	s := begin(t)
	s.leaveEntryPending()
	early := s.block("XREADGROUP GROUP group second BLOCK 600000 CLAIM 3600000 STREAMS stream >")
	s.Advance(2 * time.Hour)
	s.expectReply(early, redis.Nil.Error())

	late := s.block("XREADGROUP GROUP group second BLOCK 7200000 CLAIM 10800000 STREAMS stream >")
	s.Advance(24 * time.Hour)
	if got := <-late; !strings.Contains(got, "1-1") {
		t.Errorf("the reply is %s", got)
	}
}

func TestAdvanceEndsAPause(t *testing.T) {
	s := begin(t)
	s.expect("SET brief v EX 60", "OK")
	s.expect("CLIENT PAUSE 3600000 WRITE", "OK")
	reply := s.block("SET k v")
	s.Advance(30 * time.Minute)
	// As in Redis, nothing expires during a pause.
	s.expect("DBSIZE", "1")
	s.Advance(30 * time.Minute)
	s.expectPart("INFO stats", "expired_keys:1\r")
	s.expectReply(reply, "OK")
}

func TestJumpsAddUpToCenturies(t *testing.T) {
	const century = 100 * 365 * 24 * time.Hour
	s := begin(t)
	s.expect("SET k v EX 11000000000", "OK")
	s.Advance(2 * century)
	s.Advance(century)
	s.Crash()
	if years := s.Now().Year() - time.Now().Year(); years < 299 {
		t.Errorf("the clock is %d years ahead", years)
	}
	s.expect("DBSIZE", "1")
	s.Advance(century)
	s.expect("DBSIZE", "0")
}

func TestAdvanceDoesNotWaitForABusyScript(t *testing.T) {
	s := begin(t, "busy-reply-threshold 1")
	blocked := s.block("BLPOP list 3600")
	killer := s.client.Conn()
	defer killer.Close()
	must(t, killer.Ping(t.Context()).Err())
	ended := make(chan error)
	go func() { ended <- s.client.Eval(t.Context(), "while true do end", nil).Err() }()
	for killer.Ping(t.Context()).Err() == nil {
		time.Sleep(time.Millisecond)
	}
	s.Advance(time.Hour)
	s.Advance(time.Hour)
	if ahead := time.Until(s.Now()); ahead < 119*time.Minute {
		t.Errorf("the clock is %v ahead", ahead)
	}
	must(t, killer.ScriptKill(t.Context()).Err())
	<-ended
	s.expectReply(blocked, redis.Nil.Error())
}
