package signedzone

import (
	"encoding/binary"

	"github.com/miekg/dns"
)

const (
	headerBytes = 12
	maxPointer  = 0x3fff
)

// A query is what a response takes from the request.
type query struct {
	header dns.MsgHdr
	qname  name
	qtype  uint16
	qclass uint16
	edns   bool
	dnssec bool
}

// A packer writes one message. The library's packer would not do: it needs parsed records, and it compresses
// only names of equal case, so that an answer's size would depend on how the question was spelt.
type packer struct {
	wire []byte
	// Where each lower-case name starts. Nil without compression.
	offsets map[name]int
}

// pack writes the response, however long. Beyond 65,535 bytes only its length means anything.
func (r *reply) pack(q query, compression bool, udpSize uint16) []byte {
	p := packer{wire: make([]byte, headerBytes, r.sizeHint(q))}
	if compression {
		p.offsets = map[name]int{}
	}
	p.name(q.qname)
	p.uint16(q.qtype)
	p.uint16(q.qclass)

	var counts [3]int
	for section, entries := range r.sections {
		for _, e := range entries {
			counts[section] += p.records(e.owner, e.set.rtype, e.set.ttl, e.set.data)
			if q.dnssec {
				counts[section] += p.records(e.owner, dns.TypeRRSIG, e.set.ttl, e.set.signatures)
			}
		}
	}
	if q.edns {
		p.opt(udpSize, q.dnssec, r.errorText)
		counts[additional]++
	}

	for i, field := range []int{int(q.header.Id), r.flags(q.header), 1, counts[0], counts[1], counts[2]} {
		binary.BigEndian.PutUint16(p.wire[2*i:], uint16(field))
	}
	return p.wire
}

// sizeHint saves copying signatures each time the buffer would grow.
func (r *reply) sizeHint(q query) int {
	size := dns.MinMsgSize
	for _, entries := range r.sections {
		for _, e := range entries {
			for _, data := range e.set.data {
				size += len(e.owner) + recordFixedBytes + len(data)
			}
			if q.dnssec {
				for _, data := range e.set.signatures {
					size += len(e.owner) + recordFixedBytes + len(data)
				}
			}
		}
	}
	return size
}

func (r *reply) flags(request dns.MsgHdr) int {
	const qr, aa, tc, rd, cd = 1 << 15, 1 << 10, 1 << 9, 1 << 8, 1 << 4
	return qr | request.Opcode<<11 | bit(r.authoritative, aa) | bit(r.truncated, tc) |
		bit(request.RecursionDesired, rd) | bit(request.CheckingDisabled, cd) | r.rcode
}

func bit(set bool, mask int) int {
	if set {
		return mask
	}
	return 0
}

func (p *packer) uint16(value uint16) { p.wire = binary.BigEndian.AppendUint16(p.wire, value) }

func (p *packer) name(n name) {
	if p.offsets != nil {
		for lower := n.lower(); n != rootName; n, lower = n.parent(), lower.parent() {
			if offset, seen := p.offsets[lower]; seen {
				p.uint16(0xc000 | uint16(offset))
				return
			}
			if len(p.wire) <= maxPointer {
				p.offsets[lower] = len(p.wire)
			}
			p.wire = append(p.wire, n[:1+n[0]]...)
		}
	}
	p.wire = append(p.wire, n...)
}

// header writes a record's fixed fields, and returns where its data starts, for finish.
func (p *packer) header(owner name, rtype, class uint16, ttl uint32) int {
	p.name(owner)
	p.uint16(rtype)
	p.uint16(class)
	p.wire = binary.BigEndian.AppendUint32(p.wire, ttl)
	p.uint16(0)
	return len(p.wire)
}

func (p *packer) finish(start int) {
	binary.BigEndian.PutUint16(p.wire[start-2:], uint16(len(p.wire)-start))
}

func (p *packer) records(owner name, rtype uint16, ttl uint32, records []string) int {
	layout := layouts[rtype]
	for _, data := range records {
		start := p.header(owner, rtype, dns.ClassINET, ttl)
		if layout.compressible {
			p.wire, data = append(p.wire, data[:layout.before]...), data[layout.before:]
			for range layout.names {
				n, _ := leadingName(data)
				p.name(n)
				data = data[len(n):]
			}
		}
		p.wire = append(p.wire, data...)
		p.finish(start)
	}
	return len(records)
}

// opt writes the record of RFC 6891 section 6.1, with the option of RFC 8914 if there is an error to tell.
func (p *packer) opt(udpSize uint16, dnssec bool, errorText string) {
	const do = 1 << 15
	start := p.header(rootName, dns.TypeOPT, udpSize, uint32(bit(dnssec, do)))
	if errorText != "" {
		p.uint16(dns.EDNS0EDE)
		p.uint16(uint16(2 + len(errorText)))
		p.uint16(dns.ExtendedErrorCodeOther)
		p.wire = append(p.wire, errorText...)
	}
	p.finish(start)
}
