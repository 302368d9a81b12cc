package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/tools/process"
)

const redisConfig = `appendonly yes
appendfsync always
enable-debug-command yes
repl-diskless-sync-delay 0
bind-source-addr %s
replica-announce-ip %s
replica-announce-port %d
`

const sentinelConfig = `bind-source-addr %[2]s
sentinel announce-ip %[3]s
sentinel announce-port %[4]d
sentinel monitor %[1]s %[5]s %[6]d 2
sentinel down-after-milliseconds %[1]s %[7]s
sentinel failover-timeout %[1]s %[8]s
`

// sentinelSystem has a Redis and a Sentinel on each machine.
type sentinelSystem struct {
	program    string
	directives []string
	timeout    time.Duration
}

func newSentinelSystem(command string, timeout time.Duration) system {
	words := strings.Fields(command)
	return &sentinelSystem{program: words[0], directives: words[1:], timeout: timeout}
}

// install uses files, since that is where both programs keep their roles through a restart.
func (s *sentinelSystem) install(machines []*machine) error {
	first := machines[0].public
	for _, m := range machines {
		redis := fmt.Sprintf(redisConfig, m.private.host, m.public.host, m.public.port)
		if m.index > 0 {
			redis += fmt.Sprintf("replicaof %s %d\n", first.host, first.port)
		}
		sentinel := fmt.Sprintf(sentinelConfig, groupName, m.private.host, m.public.host, m.public.secondPort,
			first.host, first.port, milliseconds(s.timeout), milliseconds(10*s.timeout))
		for _, replica := range machines[1:] { // which it would take ten seconds to find
			sentinel += fmt.Sprintf("sentinel known-replica %s %s %d\n", groupName, replica.public.host, replica.public.port)
		}
		redisFile, redisErr := m.writeFile("redis.conf", redis)
		sentinelFile, sentinelErr := m.writeFile("sentinel.conf", sentinel)
		if err := errors.Join(redisErr, sentinelErr); err != nil {
			return err
		}
		m.server.Command = slices.Concat([]string{s.program, redisFile}, s.directives)
		m.sentinel = &process.Server{Command: []string{s.program, sentinelFile, "--sentinel"}, Dir: m.dir, Host: m.private.host, Port: m.private.secondPort}
	}
	return nil
}

func (s *sentinelSystem) guide(m *machine) string { return m.private.secondAddr() }

func (s *sentinelSystem) whole(ctx context.Context, machines []*machine) (*machine, error) {
	primary := askPrimary(ctx, s.guide(machines[0]), machines)
	if primary == nil {
		return nil, errNoPrimary
	}
	for _, m := range machines {
		if askPrimary(ctx, s.guide(m), machines) != primary {
			return nil, errors.New("the Sentinels do not agree on the primary")
		}
		if err := checkRole(ctx, m, primary); err != nil {
			return nil, fmt.Errorf("%s: %w", m.name, err)
		}
		if err := s.checkSentinel(ctx, m); err != nil {
			return nil, fmt.Errorf("the Sentinel of %s: %w", m.name, err)
		}
	}
	return primary, nil
}

func checkRole(ctx context.Context, m, primary *machine) error {
	role, err := ask(ctx, m.private.addr(), "ROLE")
	if err != nil {
		return err
	}
	follows := len(role.Items) == 5 && string(role.Items[1].Text) == primary.public.host && string(role.Items[3].Text) == "connected"
	if m == primary && isPrimary(role) || m != primary && follows {
		return nil
	}
	return fmt.Errorf("its role is %.200q, and the primary is %s", role, primary.name)
}

// checkSentinel requires that it knows all the others, and has no doubt of any.
func (s *sentinelSystem) checkSentinel(ctx context.Context, m *machine) error {
	var flags []string
	for _, question := range [][]string{{"SENTINEL", "MASTERS"}, {"SENTINEL", "REPLICAS", groupName}, {"SENTINEL", "SENTINELS", groupName}} {
		reply, err := ask(ctx, s.guide(m), question...)
		if err != nil {
			return err
		}
		for _, instance := range reply.Items {
			flags = append(flags, field(instance, "flags"))
		}
	}
	if !slices.Equal(flags, []string{"master", "slave", "slave", "sentinel", "sentinel"}) {
		return fmt.Errorf("it sees %q", flags)
	}
	return nil
}

func field(pairs resp.Reply, name string) string {
	for i := 0; i+1 < len(pairs.Items); i += 2 {
		if string(pairs.Items[i].Text) == name {
			return string(pairs.Items[i+1].Text)
		}
	}
	return ""
}

func (s *sentinelSystem) switchover(ctx context.Context, primary *machine) error {
	_, err := ask(ctx, s.guide(primary), "SENTINEL", "FAILOVER", groupName)
	return err
}

// awaitVacancy waits until one of the others is the primary. They would copy an empty one.
func (s *sentinelSystem) awaitVacancy(ctx context.Context, others []*machine) {
	ctx, cancel := context.WithTimeout(ctx, process.Patience)
	defer cancel()
	for _, m := range others {
		for askPrimary(ctx, s.guide(m), others) == nil && ctx.Err() == nil {
			sleep(ctx, pollInterval)
		}
	}
}

func (s *sentinelSystem) endsOnFullDisk(*machine) bool { return true }
