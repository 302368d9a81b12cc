package replica

import (
	"bufio"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/cairn/cairn/aof"
	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/replication/feed"
	"github.com/cairn/cairn/engine/resp"
)

// valkeyVersion tells Valkey that its own RDB format is understood. Redis refuses the option, and Cairn goes by "capa cairn".
const valkeyVersion = "9.0.0"

// answer is the primary's to PSYNC.
type answer struct {
	// Position is where the feed will start.
	aof.Position
	full bool
}

// handshake asks for the feed from a position, if that is known. In a failover it also asks the other to be the primary.
func (c *connection) handshake(settings *config.Config, at aof.Position, known, failover bool) (answer, error) {
	if c.link.route != nil {
		return c.readAnswer(at, known)
	}
	if err := c.introduce("masterauth", introduction(settings)); err != nil {
		return answer{}, err
	}
	return c.psync(at, known, failover)
}

func (w *wire) psync(at aof.Position, known, failover bool) (answer, error) {
	id, next := "?", int64(-1)
	if known {
		id = at.ID
		next = at.Offset + 1
	}
	request := []string{"PSYNC", id, strconv.FormatInt(next, 10)}
	if failover {
		request = append(request, "FAILOVER")
	}
	if err := w.send(resp.AppendRequest(nil, request...)); err != nil {
		return answer{}, err
	}
	return w.readAnswer(at, known)
}

func (w *wire) readAnswer(at aof.Position, known bool) (answer, error) {
	line, err := readLine(w.in)
	if err != nil {
		return answer{}, err
	}
	return parseAnswer(line, at, known)
}

// introduce logs in and describes the replica. A primary may refuse any of the latter. secret is what an error calls the password.
func (w *wire) introduce(secret string, requests [][]string) error {
	var out []byte
	for _, request := range requests {
		out = resp.AppendRequest(out, request...)
	}
	if err := w.send(out); err != nil {
		return err
	}
	for _, request := range requests {
		line, err := readLine(w.in)
		if err != nil {
			return err
		}
		if request[0] == "AUTH" && line[0] != '+' {
			return unexpected(secret, resp.WithoutEcho(line))
		}
	}
	return nil
}

func introduction(settings *config.Config) (requests [][]string) {
	r := &settings.Replication
	port := settings.Port
	if r.Password != "" {
		requests = append(requests, login(r.User, r.Password))
	}
	if settings.TLS.Replication {
		port = cmp.Or(settings.TLS.Port, port)
	}
	requests = append(requests, []string{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(r.Announce.Port, port))})
	if r.Announce.Host != "" {
		requests = append(requests, []string{"REPLCONF", "ip-address", r.Announce.Host})
	}
	return append(requests, abilities(valkeyVersion)...)
}

func login(user, password string) []string {
	if user == "" {
		return []string{"AUTH", password}
	}
	return []string{"AUTH", user, password}
}

func abilities(version string) [][]string {
	return [][]string{{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "cairn"}, {"REPLCONF", "version", version}}
}

// readLine passes over the empty lines with which a busy primary keeps the connection alive.
func readLine(in *bufio.Reader) (string, error) {
	for {
		line, err := in.ReadSlice('\n')
		if err != nil {
			return "", err
		}
		if text := strings.TrimRight(string(line), "\r\n"); text != "" {
			return text, nil
		}
	}
}

func parseAnswer(line string, asked aof.Position, known bool) (answer, error) {
	switch words := strings.Split(line, " "); {
	case words[0] == "+FULLRESYNC" && len(words) == 3 && isID(words[1]):
		// No feed has come near the end of the range, where the offset could overflow.
		if offset, err := strconv.ParseUint(words[2], 10, 62); err == nil {
			return answer{aof.Position{ID: words[1], Offset: int64(offset)}, true}, nil
		}
	case words[0] != "+CONTINUE" || !known:
	case len(words) == 1:
		return answer{Position: asked}, nil
	case len(words) == 2 && isID(words[1]):
		asked.ID = words[1]
		return answer{Position: asked}, nil
	}
	return answer{}, unexpected("PSYNC", line)
}

func isID(text string) bool {
	return len(text) == feed.IDLength && strings.Trim(text, "0123456789abcdef") == ""
}

// Refusal is a line of the primary's that is not the one that was due.
type Refusal struct{ Subject, Line string } //nolint:errname // it is named for what the primary did

func (r *Refusal) Error() string {
	return fmt.Sprintf("the primary's answer to %s is %.200q", r.Subject, r.Line)
}

func unexpected(subject, line string) error { return &Refusal{subject, line} }
