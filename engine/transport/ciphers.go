package transport

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cipher is a suite of TLS 1.2 and earlier that both crypto/tls and a stock OpenSSL 3 have.
type cipher struct {
	id uint16
	// name is OpenSSL's, and groups are the other words that select the suite there.
	name, groups string
}

const (
	ecdheECDSA = "kECDHE kEECDH ECDH ECDHE EECDH aECDSA ECDSA "
	ecdheRSA   = "kECDHE kEECDH ECDH ECDHE EECDH aRSA "
	plainRSA   = "kRSA RSA aRSA "

	aes256GCM    = "AES AES256 AESGCM FIPS TLSv1.2"
	aes128GCM    = "AES AES128 AESGCM FIPS TLSv1.2"
	chaCha20     = "CHACHA20 TLSv1.2"
	aes128SHA256 = "AES AES128 CBC SHA256 FIPS TLSv1.2"
	aes256SHA    = "AES AES256 CBC SHA SHA1 FIPS"
	aes128SHA    = "AES AES128 CBC SHA SHA1 FIPS"
)

// allCiphers is in OpenSSL's order of preference.
var allCiphers = []cipher{
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, "ECDHE-ECDSA-AES256-GCM-SHA384", ecdheECDSA + aes256GCM},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384, "ECDHE-RSA-AES256-GCM-SHA384", ecdheRSA + aes256GCM},
	{tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-ECDSA-CHACHA20-POLY1305", ecdheECDSA + chaCha20},
	{tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256, "ECDHE-RSA-CHACHA20-POLY1305", ecdheRSA + chaCha20},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, "ECDHE-ECDSA-AES128-GCM-SHA256", ecdheECDSA + aes128GCM},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, "ECDHE-RSA-AES128-GCM-SHA256", ecdheRSA + aes128GCM},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256, "ECDHE-ECDSA-AES128-SHA256", ecdheECDSA + aes128SHA256},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256, "ECDHE-RSA-AES128-SHA256", ecdheRSA + aes128SHA256},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA, "ECDHE-ECDSA-AES256-SHA", ecdheECDSA + aes256SHA + " TLSv1 TLSv1.0"},
	{tls.TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA, "ECDHE-RSA-AES256-SHA", ecdheRSA + aes256SHA + " TLSv1 TLSv1.0"},
	{tls.TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA, "ECDHE-ECDSA-AES128-SHA", ecdheECDSA + aes128SHA + " TLSv1 TLSv1.0"},
	{tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, "ECDHE-RSA-AES128-SHA", ecdheRSA + aes128SHA + " TLSv1 TLSv1.0"},
	{tls.TLS_RSA_WITH_AES_256_GCM_SHA384, "AES256-GCM-SHA384", plainRSA + aes256GCM},
	{tls.TLS_RSA_WITH_AES_128_GCM_SHA256, "AES128-GCM-SHA256", plainRSA + aes128GCM},
	{tls.TLS_RSA_WITH_AES_128_CBC_SHA256, "AES128-SHA256", plainRSA + aes128SHA256},
	{tls.TLS_RSA_WITH_AES_256_CBC_SHA, "AES256-SHA", plainRSA + aes256SHA + " SSLv3"},
	{tls.TLS_RSA_WITH_AES_128_CBC_SHA, "AES128-SHA", plainRSA + aes128SHA + " SSLv3"},
}

// is reports whether a word selects the suite. As in OpenSSL, an unknown word selects nothing.
func (c cipher) is(word string) bool {
	return word == "ALL" || word == "HIGH" || word == c.name || word == tls.CipherSuiteName(c.id) ||
		slices.Contains(strings.Fields(c.groups), word)
}

func (c cipher) bits() int {
	if c.is("AES128") {
		return 128
	}
	return 256
}

// cipherList is the result of a list in the syntax of openssl-ciphers(1).
type cipherList struct {
	// chosen is in order of preference. A later rule may choose from spare.
	chosen, spare []cipher
	// level is OpenSSL's security level.
	level int
}

// maxLevel is the highest security level that can be enforced. The next rules out AES-128 and the usual curves.
const maxLevel = 3

// cipherRule matches an operator, and words that are joined by plus signs. OpenSSL needs no separator before an operator.
var cipherRule = regexp.MustCompile(`([-+!@]?)([\w.=][\w.=+-]*)`)

func parseCiphers(text string) (*cipherList, error) {
	list := &cipherList{spare: slices.Clone(allCiphers)}
	for i, rule := range cipherRule.FindAllStringSubmatch(text, -1) {
		operator := rule[1]
		words := rule[2]
		if i == 0 && (words == "DEFAULT" || words == "PROFILE=SYSTEM") {
			words = "ALL"
		}
		if operator != "@" {
			list.apply(operator, strings.Split(words, "+"))
		} else if err := list.command(words); err != nil {
			return nil, err
		}
	}
	if list.level >= 3 {
		list.apply("!", []string{"kRSA"}) // this level demands forward secrecy
	}
	return list, nil
}

func (l *cipherList) apply(operator string, words []string) {
	switch operator {
	case "":
		l.chosen = append(l.chosen, takeCiphers(&l.spare, words)...)
	case "+":
		moved := takeCiphers(&l.chosen, words)
		l.chosen = append(l.chosen, moved...)
	case "-":
		l.spare = append(takeCiphers(&l.chosen, words), l.spare...)
	case "!":
		takeCiphers(&l.chosen, words)
		takeCiphers(&l.spare, words)
	}
}

// takeCiphers removes and returns the suites that all of the words select.
func takeCiphers(from *[]cipher, words []string) (taken []cipher) {
	var kept []cipher
	for _, c := range *from {
		if slices.ContainsFunc(words, func(word string) bool { return !c.is(word) }) {
			kept = append(kept, c)
		} else {
			taken = append(taken, c)
		}
	}
	*from = kept
	return taken
}

func (l *cipherList) command(name string) error {
	if name == "STRENGTH" {
		slices.SortStableFunc(l.chosen, func(a, b cipher) int { return cmp.Compare(b.bits(), a.bits()) })
		return nil
	}
	digits, isLevel := strings.CutPrefix(name, "SECLEVEL=")
	level, err := strconv.Atoi(digits)
	if !isLevel || err != nil || level < 0 || level > maxLevel {
		return fmt.Errorf("@%s is neither @STRENGTH nor a @SECLEVEL from 0 to %d", name, maxLevel)
	}
	l.level = level
	return nil
}

// ids is never nil, which crypto/tls would take for its defaults.
func (l *cipherList) ids() []uint16 {
	ids := make([]uint16, len(l.chosen))
	for i, c := range l.chosen {
		ids[i] = c.id
	}
	return ids
}
