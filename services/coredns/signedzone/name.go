package signedzone

import (
	"fmt"
	"strings"

	"github.com/miekg/dns"
)

const maxNameBytes = 255 // RFC 1035 section 2.3.4

// A name is a valid domain name in uncompressed wire form, in which each name has one spelling, case aside.
type name string

const rootName name = "\x00"

func parseName(text string) (name, error) {
	var buffer [maxNameBytes]byte
	end, err := dns.PackDomainName(dns.Fqdn(text), buffer[:], 0, nil, false)
	if err != nil || end == 0 {
		return "", fmt.Errorf("%q is not a domain name", text)
	}
	return name(buffer[:end]), nil
}

// leadingName returns the name with which wire starts, or false if it starts with none.
func leadingName(wire string) (name, bool) {
	for at := 0; at < min(len(wire), maxNameBytes) && wire[at] < 64; at += 1 + int(wire[at]) {
		if wire[at] == 0 {
			return name(wire[:at+1]), true
		}
	}
	return "", false
}

func (n name) String() string {
	text, _, _ := dns.UnpackDomainName([]byte(n), 0)
	return text
}

func (n name) label() string { return string(n[1 : 1+n[0]]) }

func (n name) parent() name { return n[1+n[0]:] }

func (n name) wildcard() name { return "\x01*" + n }

// lower folds ASCII only (RFC 4343). Length bytes are below 64, so none is a letter.
func (n name) lower() name {
	var folded []byte
	for i := range len(n) {
		if 'A' <= n[i] && n[i] <= 'Z' {
			if folded == nil {
				folded = []byte(n)
			}
			folded[i] += 'a' - 'A'
		}
	}
	if folded == nil {
		return n
	}
	return name(folded)
}

// within reports whether n is ancestor or lies below it. Both are in lower case.
func (n name) within(ancestor name) bool {
	for len(n) > len(ancestor) {
		n = n.parent()
	}
	return n == ancestor
}

// stepToward returns the child of ancestor that leads to n, which lies below it.
func (n name) stepToward(ancestor name) name {
	for len(n.parent()) > len(ancestor) {
		n = n.parent()
	}
	return n
}

// key turns a lower-case name into a string that sorts in the canonical order of RFC 4034 section 6.1, and
// that has the keys of exactly the name's ancestors as prefixes.
func (n name) key() string {
	var key strings.Builder
	key.Grow(len(n))
	n.writeKey(&key)
	return key.String()
}

func (n name) writeKey(key *strings.Builder) {
	if n == rootName {
		return
	}
	n.parent().writeKey(key)
	for _, b := range []byte(n.label()) {
		// 0 ends a label, so the bytes 0 and 1 become 1 1 and 1 2, which keeps their order.
		if b <= 1 {
			key.WriteByte(1)
			b++
		}
		key.WriteByte(b)
	}
	key.WriteByte(0)
}
