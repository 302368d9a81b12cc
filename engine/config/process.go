package config

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"log/syslog"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Process is the settings of the server's log, and of its place in the operating system.
type Process struct {
	LogFile      string
	LogLevel     slog.Level
	CrashLog     bool
	HideUserData bool

	Syslog         bool
	SyslogIdent    string
	SyslogFacility syslog.Priority

	PIDFile             string
	Daemonize           bool
	Supervised          string // no, upstart, systemd or auto
	OnSIGINT, OnSIGTERM StopOptions

	OOMAdjustment OOMAdjustment
	// OOMScores are for a primary, a replica, and the child processes that only Redis has.
	OOMScores []int
	// ServerCPUs and helperCPUs are lists as they were written. The latter are for Redis's threads and children.
	ServerCPUs string
	helperCPUs [3]string
}

// OOMAdjustment says how OOMScores are meant.
type OOMAdjustment uint8

// The values of oom-score-adj. A relative score is added to the one with which the process started.
const (
	OOMUntouched OOMAdjustment = iota
	OOMRelative
	OOMAbsolute
)

func (c *Config) process() table {
	levels := []option[slog.Level]{
		{"debug", slog.LevelDebug}, {"verbose", slog.LevelDebug + 1}, {"notice", slog.LevelInfo},
		{"warning", slog.LevelWarn}, {"nothing", slog.LevelError + 1},
	}
	facilities := []option[syslog.Priority]{
		{"user", syslog.LOG_USER}, {"local0", syslog.LOG_LOCAL0}, {"local1", syslog.LOG_LOCAL1}, {"local2", syslog.LOG_LOCAL2},
		{"local3", syslog.LOG_LOCAL3}, {"local4", syslog.LOG_LOCAL4}, {"local5", syslog.LOG_LOCAL5}, {"local6", syslog.LOG_LOCAL6},
		{"local7", syslog.LOG_LOCAL7},
	}
	adjustments := []option[OOMAdjustment]{{"no", OOMUntouched}, {"yes", OOMRelative}, {"relative", OOMRelative}, {"absolute", OOMAbsolute}}
	return table{
		{"logfile", "", "", c.path(&c.LogFile), fixed, "Where messages go; empty for the terminal."},
		{"loglevel", "", "notice", oneOf(&c.LogLevel, levels), 0, "`debug`, `verbose`, `notice`, `warning` or `nothing`."},
		{"crash-log-enabled", "", "yes", yesNo(&c.CrashLog), 0, "Whether the report of a crash goes to `logfile` too."},
		{"hide-user-data-from-log", "", "no", yesNo(&c.HideUserData), 0, "Whether the keys and arguments that errors quote are kept out of the log."},
		{"syslog-enabled", "", "no", yesNo(&c.Syslog), fixed, "Whether messages also go to the system's log."},
		{"syslog-ident", "", "redis", text(&c.SyslogIdent), fixed, "The program's name there."},
		{"syslog-facility", "", "local0", oneOf(&c.SyslogFacility, facilities), fixed, "`user`, or `local0` to `local7`."},
		{"pidfile", "", "", c.path(&c.PIDFile), fixed, "A file that holds the process id while the server runs."},
		{"daemonize", "", "no", yesNo(&c.Daemonize), fixed, "Leave the terminal and run in the background."},
		{"supervised", "", "no", word(&c.Supervised, "upstart systemd auto no"), fixed, "`systemd` or `auto` tells systemd when the server is ready."},
		{"shutdown-on-sigterm", "", "default", &c.OnSIGTERM, several, "SHUTDOWN's options for that signal: `save`, `nosave`, `now`, `force`."},
		{"shutdown-on-sigint", "", "default", &c.OnSIGINT, several, "Likewise."},
		{"oom-score-adj", "", "no", oneOf(&c.OOMAdjustment, adjustments), 0, "Whether to set the score for Linux's OOM killer: `no`, `absolute`, or `yes` to add to the inherited one."},
		{"oom-score-adj-values", "", "0 200 800", oomScores(&c.OOMScores), several, "The scores of a primary and of a replica. The third is unused."},
		{"server-cpulist", "server_cpulist", "", cpuList(&c.ServerCPUs), fixed, "The processors that the server may use on Linux, such as `0-7:2,9`; empty for all."},
		{"bio-cpulist", "bio_cpulist", "", cpuList(&c.helperCPUs[0]), fixed, "More of them, if `server-cpulist` is set. Any work may run on any."},
		{"bgsave-cpulist", "bgsave_cpulist", "", cpuList(&c.helperCPUs[1]), fixed, "Likewise."},
		{"aof-rewrite-cpulist", "aof_rewrite_cpulist", "", cpuList(&c.helperCPUs[2]), fixed, "Likewise."},
	}
}

func oomScores(to *[]int) flag.Value {
	parse := func(text string) ([]int, error) {
		words := strings.Fields(text)
		if len(words) != 3 {
			return nil, errArgCount
		}
		scores := make([]int, len(words))
		for i, word := range words {
			if integer(&scores[i], -2000, 2000).Set(word) != nil {
				return nil, reason("Invalid oom-score-adj-values, elements must be between -2000 and 2000.")
			}
		}
		return scores, nil
	}
	return bound[[]int]{to, parse, func(scores []int) string { return strings.Trim(fmt.Sprint(scores), "[]") }}
}

// CPUs are the processors to which the process is confined, or none if it is not.
// Go moves work between threads, so the lists for Redis's kinds of work make one set.
func (p *Process) CPUs() (all []int) {
	if p.ServerCPUs == "" {
		return nil
	}
	for _, text := range append([]string{p.ServerCPUs}, p.helperCPUs[:]...) {
		cpus, _ := parseCPUs(text) // it was checked when it was set
		all = append(all, cpus...)
	}
	return all
}

func cpuList(to *string) flag.Value {
	parse := func(text string) (string, error) {
		_, err := parseCPUs(text)
		return text, err
	}
	return bound[string]{to, parse, verbatim}
}

// cpuRange is a processor, or a range of them with an optional step.
var cpuRange = regexp.MustCompile(`^(\d{1,4})(?:-(\d{1,4})(?::([1-9]\d{0,3}))?)?$`)

func parseCPUs(text string) (cpus []int, _ error) {
	const invalid = reason("argument must be a list of processors, such as 0-7:2,9")
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		match := cpuRange.FindStringSubmatch(strings.TrimSpace(item))
		if match == nil {
			return nil, invalid
		}
		first, _ := strconv.Atoi(match[1]) // the pattern admits only short numbers
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		step, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		if last < first {
			return nil, invalid
		}
		for cpu := first; cpu <= last; cpu += step {
			cpus = append(cpus, cpu)
		}
	}
	return cpus, nil
}

// StopOptions is a set of SHUTDOWN's options.
type StopOptions uint8

// The options, in the order of stopWords.
const (
	StopSave StopOptions = 1 << iota
	StopNoSave
	StopNow
	StopForce
)

// stopWords ends with two of Valkey's, which concern only a cluster.
var stopWords = []string{"save", "nosave", "now", "force", "safe", "failover"}

// Set reads the words of shutdown-on-sigterm.
func (o *StopOptions) Set(text string) error {
	var options StopOptions
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		switch bit := slices.Index(stopWords, word); {
		case bit >= 0:
			options |= 1 << bit
		case word != "default":
			return reason("argument(s) must be one of the following: default, save, nosave, now, force")
		}
	}
	if options&StopSave != 0 && options&StopNoSave != 0 {
		return reason("shutdown options SAVE and NOSAVE can't be used simultaneously")
	}
	*o = options
	return nil
}

// String gives the words in Redis's order.
func (o *StopOptions) String() string {
	var words []string
	for bit, word := range stopWords {
		if *o&(1<<bit) != 0 {
			words = append(words, word)
		}
	}
	return cmp.Or(strings.Join(words, " "), "default")
}
