package crashtest

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

const (
	killsPerStory = 20
	longestRound  = 60 * time.Millisecond
)

// processTarget is a real server on the real disk.
type processTarget struct {
	*tale
	server    process.Server
	claim     *process.Claim
	starts    int
	died      bool          // without being killed
	startedIn time.Duration // the last time
}

func newProcessTarget(t *tale) (*processTarget, error) {
	claim, err := process.ClaimPort()
	if err != nil {
		return nil, err
	}
	p := &processTarget{tale: t, claim: claim, server: process.Server{Command: []string{t.Cairn, "serve"}, Dir: t.dir, Port: claim.Port}}
	if t.Server != "" {
		p.server.Command, err = shellCommand(t.Server, claim.Port, t.dir)
	}
	if err == nil {
		err = os.Mkdir(t.dir, 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, claim.Release())
	}
	return p, nil
}

// shellCommand fills in the user's command. One without placeholders gets Redis's directives for them.
func shellCommand(command string, port int, dir string) ([]string, error) {
	switch hasPort, hasDir := strings.Contains(command, "{port}"), strings.Contains(command, "{dir}"); {
	case hasPort != hasDir:
		return nil, errors.New("the server's command must have both {port} and {dir}, or neither")
	case hasPort:
		quoted := "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
		command = strings.NewReplacer("{port}", strconv.Itoa(port), "{dir}", quoted).Replace(command)
	default:
		command = strings.TrimSpace(command) + ` "$@"`
	}
	return []string{"/bin/sh", "-c", command, "sh"}, nil
}

func (p *processTarget) size() crowdSize {
	return crowdSize{rounds: killsPerStory, lanes: 6, ballast: 10_000}
}

func (p *processTarget) launch() error {
	if p.Server == "" {
		// Snapshots come by the log's growth too, as they do in service.
		p.server.Args = append(directives(p.random, p.pickPolicy()), "--auto-aof-rewrite-min-size", "256kb")
	}
	return p.server.Launch()
}

func (p *processTarget) start() error {
	for p.starts > 0 && p.oneIn(4) {
		if err := p.launch(); err != nil {
			return err
		}
		time.Sleep(time.Duration(p.random.Float64() * float64(p.startedIn)))
		if !p.serves() {
			p.counts.KillsInRecovery++
		}
		p.kill()
	}
	began := time.Now()
	if err := p.launch(); err != nil {
		return err
	}
	err := p.awaitReady()
	p.startedIn = time.Since(began)
	p.starts++
	if err != nil && p.starts > 1 {
		return failf("After a crash, %v", err)
	}
	return err
}

func (p *processTarget) awaitReady() error {
	for deadline := time.Now().Add(process.Patience); !p.serves(); time.Sleep(time.Millisecond) {
		switch {
		case p.ctx.Err() != nil:
			return p.ctx.Err()
		case !p.server.Running():
			return fmt.Errorf("the server ends instead of serving; it must stay in the foreground%s", p.server.LastWords())
		case time.Now().After(deadline):
			return fmt.Errorf("the server does not serve on %s%s", p.server.Addr(), p.server.LastWords())
		}
	}
	return nil
}

func (p *processTarget) serves() bool {
	conn, err := process.Dial(p.server.Addr())
	if err != nil {
		return false
	}
	defer conn.Close()
	reply, err := conn.Do("DBSIZE")
	return err == nil && !strings.HasPrefix(string(reply.Text), "LOADING")
}

func (p *processTarget) connect() (client, error) {
	conn, err := process.Dial(p.server.Addr())
	return socketClient{conn}, err
}

func (p *processTarget) crash() {
	pause := func(longest time.Duration) { time.Sleep(time.Duration(p.random.Int64N(int64(longest)))) }
	pause(longestRound)
	if conn, err := process.Dial(p.server.Addr()); err == nil {
		defer conn.Close()
		if p.oneIn(2) {
			_, _ = conn.Do(pick(p.random, []string{"BGSAVE", "BGREWRITEAOF"})) // one may be running already
			pause(longestRound >> p.random.IntN(6))
		}
		if info, _ := conn.Info("persistence"); info["rdb_bgsave_in_progress"] == "1" || info["aof_rewrite_in_progress"] == "1" {
			p.counts.KillsInSnapshot++
		}
		pause(time.Millisecond) // or the kill would always come just after a round of replies
	}
	p.kill()
}

func (p *processTarget) kill() {
	p.counts.Kills++
	p.died = p.died || !p.server.Running()
	p.server.Kill()
}

func (p *processTarget) finish(outcome error) error {
	if p.died || p.starts > 1 && outcome != nil && !p.server.Running() && !isFailure(outcome) {
		outcome = failf("The server ended by itself%s", p.server.LastWords())
	}
	p.server.Kill()
	_ = p.claim.Release() // the end of the process would release it too
	if failure, ok := errors.AsType[*Failure](outcome); ok {
		failure.Evidence = p.dir
		return outcome
	}
	return errors.Join(outcome, os.RemoveAll(p.dir))
}

func isFailure(err error) bool {
	_, ok := errors.AsType[*Failure](err)
	return ok
}

type socketClient struct{ *process.Conn }

func (c socketClient) exchange(commands ...[]string) ([]resp.Reply, error) {
	var request []byte
	for _, command := range commands {
		request = resp.AppendRequest(request, command...)
	}
	if _, err := c.Write(request); err != nil {
		return nil, err
	}
	replies := make([]resp.Reply, 0, len(commands))
	for range commands {
		reply, err := c.Receive()
		if err != nil {
			return replies, err
		}
		replies = append(replies, reply)
	}
	return replies, nil
}

func (c socketClient) close() { _ = c.Close() }
