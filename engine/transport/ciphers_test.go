package transport

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/test/harness"
)

func namesOf(ciphers []cipher) (names []string) {
	for _, c := range ciphers {
		names = append(names, c.name)
	}
	return names
}

func TestCipherListsMeanWhatTheyDoToOpenSSL(t *testing.T) {
	t.Parallel()
	openssl := harness.Tool(t, "redis", "openssl")
	lists := []string{
		"DEFAULT:!MEDIUM", "HIGH:!aNULL:!MD5", "ALL:!kRSA:+AES256", "ALL:@STRENGTH", "DEFAULT@SECLEVEL=2", "DEFAULT:@SECLEVEL=3",
		"EECDH+AESGCM:EDH+AESGCM:AES256+EECDH:AES256+EDH", "ECDHE+CHACHA20, ECDHE+AES128 RSA;!SHA1", "HIGH:-SHA:AES128+SHA:-AES128:aRSA",
		"ECDHE-RSA-AES128-GCM-SHA256:DHE-RSA-AES256-GCM-SHA384:ECDHE-ECDSA-AES256-GCM-SHA384", "!AES128:ALL", "HIGH:!SHA256:!SHA384:!SSLv3",
		"TLSv1.2+FIPS:kRSA+FIPS:!eNULL", "misspelt:AES128-SHA", "high:ECDSA", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "AES128:DEFAULT",
		"MEDIUM:LOW:3DES:RC4:DHE:COMPLEMENTOFDEFAULT:AESCCM:CHACHA20",
	}
	var groups []string
	for _, c := range allCiphers {
		groups = append(groups, strings.Fields(c.groups)...)
	}
	slices.Sort(groups)
	for _, text := range append(lists, slices.Compact(groups)...) {
		out, err := exec.Command(openssl, "ciphers", "-s", "-tls1_2", text).Output()
		harness.Check(t, err)
		want := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(out)), ":"), func(name string) bool {
			return !slices.Contains(namesOf(allCiphers), name)
		})
		list, err := parseCiphers(text)
		harness.Check(t, err)
		if got := namesOf(list.chosen); !slices.Equal(got, want) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}
