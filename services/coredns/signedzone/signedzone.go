// Package signedzone is a CoreDNS plugin that serves zones that were signed beforehand, with any algorithm.
//
// CoreDNS's own file plugin refuses NSEC3, and gives wrong proofs in ordinary cases.
//
// An answer is the same over UDP and TCP. If it does not fit a datagram whole, the reply has TC and no records.
// RFC 2181 section 9 would drop optional records instead, but a measurement of full answers would then become one of
// minimal answers unnoticed.
//
// Zones are of class IN, are read once at start, and may not use $INCLUDE. The parser is CoreDNS's: it needs quotes
// around NAPTR strings, and IPSECKEY in the generic form. Addresses in the additional section are never synthesised
// from a wildcard.
package signedzone

import (
	"context"
	"fmt"
	"net"

	"github.com/coredns/coredns/plugin"
	"github.com/miekg/dns"
)

const pluginName = "signedzone"

type settings struct {
	minimal     bool
	compression bool
	maxUDPSize  uint16
}

// A handler ends the plugin chain: it refuses what lies outside its zones.
type handler struct {
	settings
	zones zones
}

// Name implements plugin.Handler.
func (handler) Name() string { return pluginName }

// ServeDNS implements plugin.Handler. CoreDNS has already answered requests without a question, of another
// class, or of an unknown EDNS version.
func (h handler) ServeDNS(_ context.Context, w dns.ResponseWriter, request *dns.Msg) (int, error) {
	question := request.Question[0]
	qname, err := parseName(question.Name)
	if err != nil {
		return dns.RcodeFormatError, nil
	}
	q := query{header: request.MsgHdr, qname: qname, qtype: question.Qtype, qclass: question.Qclass}
	udpLimit := uint16(dns.MinMsgSize)
	if opt := request.IsEdns0(); opt != nil {
		q.edns, q.dnssec = true, opt.Do()
		udpLimit = max(udpLimit, min(opt.UDPSize(), h.maxUDPSize))
	}

	r := &reply{rcode: objection(request)}
	if r.rcode == dns.RcodeSuccess {
		r = h.zones.lookup(qname, q.qtype, q.dnssec, h.minimal)
	}
	wire := h.packWhole(r, q)
	if _, udp := w.RemoteAddr().(*net.UDPAddr); udp && len(wire) > int(udpLimit) {
		wire = h.pack(&reply{rcode: r.rcode, authoritative: r.authoritative, truncated: true}, q)
	}
	// Bytes, because WriteMsg makes its own choices of compression and truncation.
	if _, err := w.Write(wire); err != nil {
		return dns.RcodeSuccess, plugin.Error(pluginName, err)
	}
	return dns.RcodeSuccess, nil
}

// objection returns the rcode for a request that is not an ordinary query.
func objection(request *dns.Msg) int {
	opts := 0
	for _, rr := range request.Extra {
		if rr.Header().Rrtype == dns.TypeOPT {
			opts++
		}
	}
	qtype := request.Question[0].Qtype
	switch {
	case opts > 1 || qtype == dns.TypeOPT: // RFC 6891 section 6.1.1
		return dns.RcodeFormatError
	case qtype == dns.TypeAXFR || qtype == dns.TypeIXFR:
		return dns.RcodeRefused
	case request.Opcode != dns.OpcodeQuery || dns.TypeTKEY <= qtype && qtype < dns.TypeANY:
		return dns.RcodeNotImplemented
	}
	return dns.RcodeSuccess
}

func (h handler) pack(r *reply, q query) []byte { return r.pack(q, h.compression, h.maxUDPSize) }

// packWhole returns the response as TCP would carry it.
func (h handler) packWhole(r *reply, q query) []byte {
	wire := h.pack(r, q)
	for _, from := range []section{additional, authority} {
		if len(wire) > dns.MaxMsgSize {
			r.dropOptional(from)
			wire = h.pack(r, q)
		}
	}
	if len(wire) > dns.MaxMsgSize {
		text := fmt.Sprintf("the answer needs %d bytes; a DNS message holds at most %d", len(wire), dns.MaxMsgSize)
		return h.pack(&reply{rcode: dns.RcodeServerFailure, errorText: text}, q)
	}
	return wire
}
