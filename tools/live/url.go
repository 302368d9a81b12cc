// Package live takes the data of a running Redis, Valkey or Cairn through one full sync, or asks it one thing.
//
//	redis[s]://[[user:]password@]host[:port][/database][?option=value&...]
//
// Nothing that this package returns for people to read has a password in it.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/engine/config"
	"github.com/cairn/cairn/engine/transport"
)

const (
	// AllDatabases is the DB of a URL that names none.
	AllDatabases = -1

	defaultPort  = "6379"
	secretOption = "tls-key-file-pass"
)

var (
	schemePattern   = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*)://`)
	mistypedPattern = regexp.MustCompile(`(?i)^\W*(redis|valkey)s?\W.*:.*@`)
	queryPattern    = regexp.MustCompile(`\?[a-z_-]+=`)

	// encrypts has the known schemes.
	encrypts = map[string]bool{"redis": false, "rediss": true, "valkey": false, "valkeys": true}

	errAddress = errors.New("a server's URL is redis://[[user:]password@]host[:port][/database], with any ? in the password written as %3F")
)

// Server is what a URL says.
type Server struct {
	// Name is the URL without its secrets.
	Name string
	DB   int

	address        string
	user, password string
	encrypted      bool
	tls            config.TLS
	serverName     string
	trust          transport.Trust
}

// IsURL tells a URL, of any scheme, from a path.
func IsURL(text string) bool { return schemePattern.MatchString(text) }

// MayBeURL also takes a mistyped one that has a password.
func MayBeURL(text string) bool { return IsURL(text) || mistypedPattern.MatchString(text) }

// Name is a URL without its secrets. One that cannot be parsed may have them anywhere, so only its scheme is left.
func Name(text string) string {
	if server, err := Parse(text); err == nil {
		return server.Name
	}
	return cmp.Or(schemePattern.FindString(text), "a mistyped URL ") + "…"
}

// Parse reads a URL. Unlike package url, it takes a password with a bare @, / or # in it, and repeats nothing in its errors.
func Parse(text string) (*Server, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme = strings.ToLower(scheme)
	encrypted, known := encrypts[scheme]
	if !known {
		return nil, errors.New("a server's URL starts with redis://, or for TLS with rediss://")
	}
	var query string
	if at := queryPattern.FindStringIndex(rest); at != nil {
		query = rest[at[0]+1:]
		rest = rest[:at[0]]
	}
	at := strings.LastIndexByte(rest, '@')
	place, err := url.Parse(scheme + "://" + rest[at+1:])
	if err != nil || place.Hostname() == "" || place.RawQuery != "" || place.Fragment != "" {
		return nil, errAddress
	}
	s := &Server{DB: AllDatabases, encrypted: encrypted}
	s.address = net.JoinHostPort(place.Hostname(), cmp.Or(place.Port(), defaultPort))
	if s.takeLogin(rest[:max(at, 0)]) {
		place.User = url.User(s.user)
	}
	options, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B")) // In a path or a password, a + is itself.
	if err != nil {
		return nil, errors.New("its options cannot be read: write a % in them as %25, and a ; as %3B")
	}
	if err := s.takeOptions(options, place); err != nil {
		return nil, err
	}
	options.Del(secretOption)
	place.RawQuery = strings.NewReplacer("%2F", "/", "+", "%20").Replace(options.Encode())
	s.Name = place.String()
	return s, nil
}

// takeLogin reports whether the user is sure to be no password. A word on its own is a password, as for
// redis-cli, unless the environment has one.
func (s *Server) takeLogin(login string) (userIsPublic bool) {
	user, password, isPair := strings.Cut(login, ":")
	fromEnvironment := cmp.Or(os.Getenv("REDISCLI_AUTH"), os.Getenv("VALKEYCLI_AUTH"))
	if !isPair && fromEnvironment == "" {
		s.password = unescape(login)
		return false
	}
	s.user = unescape(user)
	s.password = cmp.Or(unescape(password), fromEnvironment)
	return isPair && user != ""
}

// unescape takes text with a stray % as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (s *Server) takeOptions(options url.Values, place *url.URL) error {
	db := strings.Trim(place.Path, "/")
	trust := string(transport.VerifyFull)
	s.serverName = place.Hostname()
	targets := map[string]*string{
		"db": &db, "tls-ca-cert-file": &s.tls.CACertFile, "tls-ca-cert-dir": &s.tls.CACertDir,
		"tls-cert-file": &s.tls.CertFile, "tls-key-file": &s.tls.KeyFile, secretOption: &s.tls.KeyPassword,
		"tls-server-name": &s.serverName, "tls-verify": &trust,
	}
	for name := range options {
		switch {
		case targets[name] == nil:
			return fmt.Errorf("it has an option that is none of %s", strings.Join(slices.Sorted(maps.Keys(targets)), ", "))
		case strings.HasPrefix(name, "tls-") && !s.encrypted:
			return fmt.Errorf("%s needs rediss://", name)
		}
		*targets[name] = options.Get(name)
	}
	s.trust = transport.Trust(trust)
	if !slices.Contains([]transport.Trust{transport.VerifyFull, transport.VerifyAuthority, transport.VerifyNone}, s.trust) {
		return errors.New("tls-verify is full, ca or none")
	}
	if s.trust == transport.VerifyAuthority && s.tls.CACertFile == "" && s.tls.CACertDir == "" {
		return errors.New("tls-verify=ca needs tls-ca-cert-file or tls-ca-cert-dir, or any public authority's certificate would do")
	}
	if s.tls.CertFile == "" && s.tls.KeyFile != "" {
		return errors.New("tls-key-file needs tls-cert-file")
	}
	s.tls.KeyFile = cmp.Or(s.tls.KeyFile, s.tls.CertFile) // One file may hold both.
	if db == "" {
		return nil
	}
	number, err := strconv.ParseUint(db, 10, 16)
	if err != nil {
		return errAddress
	}
	s.DB = int(number)
	return nil
}
