package signedzone

import (
	"crypto/sha1"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/miekg/dns"
)

const (
	maxIterations = 2500 // the highest that RFC 5155 section 10.3 ever allowed
	// A label of 32 characters, with its length.
	hashedLabelBytes = 33
)

// A denial picks the nodes whose NSEC or NSEC3 records prove an absence. Names are in lower case, and
// encloser is the longest existing ancestor of the missing name.
type denial interface {
	rtype() uint16
	// noData proves which types an existing name has.
	noData(existing name) []*node
	// noName proves that the name is missing, and that the wildcard for it is too, or else which types that has.
	noName(missing, encloser name) []*node
	// wildcardAnswer proves that the wildcard applied.
	wildcardAnswer(missing, encloser name) []*node
}

func newDenial(z *zone, hashed index) (denial, error) {
	if parameters := z.apex.get(dns.TypeNSEC3PARAM); parameters != nil && len(hashed) > 0 {
		return newNSEC3Chain(z.apex.owner, parameters, hashed)
	}
	if z.apex.get(dns.TypeNSEC) != nil {
		var chain index
		for _, n := range z.nodes {
			if n.get(dns.TypeNSEC) != nil {
				chain = append(chain, n)
			}
		}
		return nsecChain{chain}, nil
	}
	if len(hashed) > 0 {
		return nil, errors.New("the zone has NSEC3 records but no NSEC3PARAM at its apex")
	}
	return nil, nil
}

// An nsecChain follows RFC 4035 section 3.1.3.
type nsecChain struct{ nodes index }

func (nsecChain) rtype() uint16 { return dns.TypeNSEC }

func (c nsecChain) link(owner name) *node {
	n, _ := c.nodes.atOrBefore(owner)
	return n
}

func (c nsecChain) noData(existing name) []*node { return []*node{c.link(existing)} }

func (c nsecChain) noName(missing, encloser name) []*node {
	return []*node{c.link(missing), c.link(encloser.wildcard())}
}

func (c nsecChain) wildcardAnswer(missing, _ name) []*node { return []*node{c.link(missing)} }

// An nsec3Chain follows RFC 5155 section 7.2.
type nsec3Chain struct {
	nodes      index
	origin     name
	iterations int
	salt       string
}

var base32Hex = base32.NewEncoding("0123456789abcdefghijklmnopqrstuv")

// hashParameters reads the fields with which both NSEC3 and NSEC3PARAM start.
func hashParameters(data string) (iterations int, salt string, ok bool) {
	if len(data) < 5 || data[0] != dns.SHA1 || len(data) < 5+int(data[4]) {
		return 0, "", false
	}
	return int(binary.BigEndian.Uint16([]byte(data[2:4]))), data[5 : 5+int(data[4])], true
}

// newNSEC3Chain takes the first chain that is announced and includes the apex: a zone has two while its salt changes.
func newNSEC3Chain(origin name, announced *rrset, hashed index) (denial, error) {
	for _, data := range announced.data {
		iterations, salt, ok := hashParameters(data)
		if !ok || data[1] != 0 { // RFC 5155 section 4.1.2: one with flags is ignored
			continue
		}
		if iterations > maxIterations {
			return nil, fmt.Errorf("NSEC3PARAM has %d iterations; use at most %d", iterations, maxIterations)
		}
		chain := nsec3Chain{origin: origin, iterations: iterations, salt: salt}
		for _, n := range hashed {
			i, s, ok := hashParameters(n.get(dns.TypeNSEC3).data[0])
			if ok && i == iterations && s == salt && len(n.owner) == hashedLabelBytes+len(origin) {
				chain.nodes = append(chain.nodes, n)
			}
		}
		if len(chain.nodes) > 0 {
			if _, matches := chain.link(origin); matches {
				return chain, nil
			}
		}
	}
	return nil, errors.New("no NSEC3 record matches the apex under the zone's NSEC3PARAM")
}

func (nsec3Chain) rtype() uint16 { return dns.TypeNSEC3 }

// link returns the record that matches the name, or else the one that covers it.
func (c nsec3Chain) link(owner name) (n *node, matches bool) {
	input := append([]byte(owner), c.salt...)
	digest := sha1.Sum(input)
	for range c.iterations {
		input = append(append(input[:0], digest[:]...), c.salt...)
		digest = sha1.Sum(input)
	}
	return c.nodes.atOrBefore("\x20" + name(base32Hex.EncodeToString(digest[:])) + c.origin)
}

// encloserProof climbs from start to the closest provable encloser of subject. Under opt-out that may lie above
// names that exist. The climb ends because the apex has a record.
func (c nsec3Chain) encloserProof(subject, start name) (proof []*node, provable name) {
	for provable = start; ; provable = provable.parent() {
		if match, matches := c.link(provable); matches {
			if provable == subject {
				return []*node{match}, provable
			}
			cover, _ := c.link(subject.stepToward(provable))
			return []*node{match, cover}, provable
		}
	}
}

func (c nsec3Chain) noData(existing name) []*node {
	proof, _ := c.encloserProof(existing, existing)
	return proof
}

func (c nsec3Chain) noName(missing, encloser name) []*node {
	proof, provable := c.encloserProof(missing, encloser)
	wildcard, _ := c.link(provable.wildcard())
	return append(proof, wildcard)
}

func (c nsec3Chain) wildcardAnswer(missing, encloser name) []*node {
	cover, _ := c.link(missing.stepToward(encloser))
	return []*node{cover}
}
