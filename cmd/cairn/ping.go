package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/resp"
	"github.com/cairn/cairn/engine/transport"
)

// pingCommand has the names of redis-cli's options, so that a health check is quickly translated.
type pingCommand struct {
	Host    string        `default:"127.0.0.1" help:"The server's host."`
	Port    uint16        `short:"p" default:"6379" help:"Its port."`
	Socket  string        `short:"s" placeholder:"PATH" help:"Its Unix socket, in place of a host and a port."`
	User    string        `placeholder:"NAME" help:"The user to log in as."`
	Pass    string        `short:"a" env:"REDISCLI_AUTH,VALKEYCLI_AUTH" placeholder:"PASSWORD" help:"The password. The variable keeps it out of ps."`
	Timeout time.Duration `default:"3s" help:"How long to wait in all."`
	Role    *string       `enum:"primary,replica,any" placeholder:"ROLE" help:"Also check that it serves as primary, replica or any of the two. The user needs INFO."`

	TLS      bool   `help:"Connect with TLS. Each of the next four options implies it."`
	Cacert   string `placeholder:"FILE" help:"The authority of the server's certificate, which may then have any name."`
	Cert     string `placeholder:"FILE" help:"The client's certificate."`
	Key      string `placeholder:"FILE" help:"Its key, if that is not in the same file."`
	Insecure bool   `help:"Accept any certificate."`
	KeyPass  string `env:"CAIRN_KEY_PASS" placeholder:"PASSWORD" help:"The password of an encrypted key."`
}

func (*pingCommand) Help() string {
	return `It prints PONG and exits with 0 if the server answers so. Otherwise it says why and exits with 1,
as while the server loads its data, cannot write, or refuses the password.

Examples:

  cairn ping
  REDISCLI_AUTH=secret cairn ping -p 6380 --cacert ca.crt
  cairn ping --role primary
  cairn ping -s /run/cairn/cairn.sock`
}

func (c *pingCommand) Run() error {
	network := "tcp"
	address := net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port)))
	if c.Socket != "" {
		network = "unix"
		address = c.Socket
	}
	err := c.ping(network, address)
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", c.Timeout)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	_, err = fmt.Println("PONG")
	return err
}

func (c *pingCommand) ping(network, address string) error {
	deadline := time.Now().Add(c.Timeout)
	conn, err := (&net.Dialer{Deadline: deadline}).Dial(network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(deadline); err != nil {
		return err
	}
	if c.TLS || c.Insecure || c.Cacert != "" || c.Cert != "" || c.Key != "" {
		secure, err := c.secure()
		if err != nil {
			return err
		}
		conn = tls.Client(conn, secure)
	}
	server := bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))
	if c.User != "" || c.Pass != "" {
		// With a name, AUTH also succeeds on a server that needs no password.
		if err := expectStatus(server, "OK", "AUTH", cmp.Or(c.User, "default"), c.Pass); err != nil {
			return err
		}
	}
	if err := expectStatus(server, "PONG", "PING"); err != nil || c.Role == nil {
		return err
	}
	return expectRole(server, *c.Role)
}

func (c *pingCommand) secure() (*tls.Config, error) {
	trust := transport.VerifyFull
	switch {
	case c.Insecure:
		trust = transport.VerifyNone
	case c.Cacert != "":
		// A check reaches its server as 127.0.0.1, which certificates seldom name.
		trust = transport.VerifyAuthority
	}
	files := config.TLS{CACertFile: c.Cacert, CertFile: cmp.Or(c.Cert, c.Key), KeyFile: cmp.Or(c.Key, c.Cert), KeyPassword: c.KeyPass}
	return transport.VisitorTLS(files, c.Host, trust)
}

// expectStatus sends a request, and makes an error of any reply but the wanted one.
func expectStatus(server *bufio.ReadWriter, want string, request ...string) error {
	server.Write(resp.AppendRequest(nil, request...))
	if err := server.Flush(); err != nil {
		return err
	}
	// One bounded line is enough for a status or an error, whatever listens there.
	line, _, err := server.ReadLine()
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return errors.New("the server closed the connection, as a TLS port does without --tls or without --cert")
	}
	if err != nil {
		return err
	}
	switch reply := string(line); {
	case reply == "+"+want:
		return nil
	case strings.HasPrefix(reply, "-NOAUTH"):
		return errors.New("the server needs a password: set REDISCLI_AUTH")
	case strings.HasPrefix(reply, "-"):
		return errors.New(resp.WithoutEcho(reply[1:]))
	}
	return fmt.Errorf("%s is answered with %.40q", request[0], line)
}
