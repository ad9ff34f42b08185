package signedzone

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

const (
	recordFixedBytes = 10 // type, class, TTL and RDLENGTH
	rrsigFixedBytes  = 18
	soaNumbersBytes  = 20
)

// A record is one line of a zone file on its way into a node.
type record struct {
	rtype     uint16 // of a signature, the type it covers
	signature bool
	ttl       uint32
	data      string
}

// load reads a zone file. It checks only what serving depends on: signatures are the resolver's to judge.
func load(text io.Reader, origin name, file string) (*zone, error) {
	origin = origin.lower()
	plain, hashed := map[name][]record{}, map[name][]record{}
	buffer := make([]byte, maxNameBytes+recordFixedBytes+dns.MaxMsgSize)
	verbatim := newVerbatimReader(bufio.NewReaderSize(text, 1<<16), file)
	parser := dns.NewZoneParser(verbatim, origin.String(), file)
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		header := *rr.Header()
		data, err := verbatim.take(rr, buffer)
		if err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", file, header.Name, dns.Type(header.Rrtype), err)
		}
		owner, packed, err := newRecord(header, data, origin)
		if err != nil {
			return nil, fmt.Errorf("%s: %s %s: %w", file, header.Name, dns.Type(data.rtype), err)
		}
		if packed.rtype == dns.TypeNSEC3 {
			hashed[owner] = append(hashed[owner], packed)
		} else {
			plain[owner] = append(plain[owner], packed)
		}
	}
	if err := parser.Err(); err != nil {
		return nil, err
	}

	z := &zone{nodes: newIndex(plain)}
	z.apex, _ = z.nodes.find(origin)
	if soa := z.apex.get(dns.TypeSOA); soa == nil || len(soa.data) != 1 {
		return nil, fmt.Errorf("%s: the zone needs exactly one SOA record at %s", file, origin)
	}
	var err error
	if z.denial, err = newDenial(z, newIndex(hashed)); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return z, nil
}

func newRecord(header dns.RR_Header, data rdata, origin name) (name, record, error) {
	if header.Class != dns.ClassINET {
		return "", record{}, fmt.Errorf("the class is %s; use IN", dns.Class(header.Class))
	}
	owner, err := parseName(header.Name)
	if err != nil {
		return "", record{}, err
	}
	if owner = owner.lower(); !owner.within(origin) {
		return "", record{}, fmt.Errorf("the name is outside the zone %s", origin)
	}
	packed := record{rtype: data.rtype, ttl: header.Ttl, data: data.wire}
	if !complete(packed.rtype, packed.data) {
		return "", record{}, fmt.Errorf("the data is incomplete")
	}
	if data.rtype == dns.TypeRRSIG {
		packed.rtype, packed.signature = binary.BigEndian.Uint16([]byte(data.wire[:2])), true
	}
	return owner, packed, nil
}

// complete reports whether data has every field that answering reads. The parser lets records without data
// through, as dynamic updates have them.
func complete(rtype uint16, data string) bool {
	layout := layouts[rtype]
	if len(data) < layout.before {
		return false
	}
	data = data[layout.before:]
	for range layout.names {
		n, ok := leadingName(data)
		if !ok {
			return false
		}
		data = data[len(n):]
	}
	return rtype != dns.TypeSOA || len(data) == soaNumbersBytes
}

// newIndex empties records as it goes, so that a large zone is not held twice.
func newIndex(records map[name][]record) index {
	nodes := make(index, 0, len(records))
	for owner, owned := range records {
		if rrsets := group(owned); len(rrsets) > 0 {
			nodes = append(nodes, &node{key: owner.key(), owner: owner, rrsets: rrsets})
		}
		delete(records, owner)
	}
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.key, b.key) })
	return nodes
}

// group drops duplicates and signatures that cover nothing. An RRset takes its lowest TTL (RFC 2181 section 5.2).
func group(records []record) []rrset {
	slices.SortFunc(records, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.rtype, b.rtype), strings.Compare(a.data, b.data))
	})
	var rrsets []rrset
	for len(records) > 0 {
		set := rrset{rtype: records[0].rtype, ttl: ^uint32(0)}
		for ; len(records) > 0 && records[0].rtype == set.rtype; records = records[1:] {
			if r := records[0]; r.signature {
				set.signatures = append(set.signatures, r.data)
			} else {
				set.data, set.ttl = append(set.data, r.data), min(set.ttl, r.ttl)
			}
		}
		if len(set.data) > 0 {
			set.data, set.signatures = slices.Compact(set.data), slices.Compact(set.signatures)
			rrsets = append(rrsets, set)
		}
	}
	return rrsets
}
