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
	if err := c.introduce(settings); err != nil {
		return answer{}, err
	}
	id, next := "?", int64(-1)
	if known {
		id = at.ID
		next = at.Offset + 1
	}
	request := []string{"PSYNC", id, strconv.FormatInt(next, 10)}
	if failover {
		request = append(request, "FAILOVER")
	}
	if err := c.send(resp.AppendRequest(nil, request...)); err != nil {
		return answer{}, err
	}
	line, err := readLine(c.in)
	if err != nil {
		return answer{}, err
	}
	return parseAnswer(line, at, known)
}

// introduce logs in and describes the replica. A primary may refuse any of the latter.
func (c *connection) introduce(settings *config.Config) error {
	requests := introduction(settings)
	var out []byte
	for _, request := range requests {
		out = resp.AppendRequest(out, request...)
	}
	if err := c.send(out); err != nil {
		return err
	}
	for _, request := range requests {
		line, err := readLine(c.in)
		if err != nil {
			return err
		}
		if request[0] == "AUTH" && line[0] != '+' {
			line, _, _ = strings.Cut(line, ", with args") // a server without AUTH repeats the password
			return unexpected("masterauth", line)
		}
	}
	return nil
}

func introduction(settings *config.Config) (requests [][]string) {
	r := &settings.Replication
	port := settings.Port
	switch {
	case r.Password != "" && r.User != "":
		requests = append(requests, []string{"AUTH", r.User, r.Password})
	case r.Password != "":
		requests = append(requests, []string{"AUTH", r.Password})
	}
	if settings.TLS.Replication {
		port = cmp.Or(settings.TLS.Port, port)
	}
	requests = append(requests, []string{"REPLCONF", "listening-port", strconv.Itoa(cmp.Or(r.Announce.Port, port))})
	if r.Announce.Host != "" {
		requests = append(requests, []string{"REPLCONF", "ip-address", r.Announce.Host})
	}
	return append(requests, []string{"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "cairn"}, []string{"REPLCONF", "version", valkeyVersion})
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

func unexpected(subject, line string) error {
	return fmt.Errorf("the primary's answer to %s is %.200q", subject, line)
}
