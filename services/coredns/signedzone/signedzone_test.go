package signedzone

import (
	"fmt"
	"strings"
	"testing"

	"github.com/coredns/coredns/plugin/test"
	"github.com/miekg/dns"
)

var (
	minimal = settings{minimal: true, compression: true, maxUDPSize: 1232}
	full    = settings{compression: true, maxUDPSize: 1232}
)

type recorder struct {
	test.ResponseWriter
	wire []byte
}

func (r *recorder) Write(wire []byte) (int, error) {
	r.wire = wire
	return len(wire), nil
}

func serving(s settings, z *zone) handler { return handler{s, zones{z.apex.owner: z}} }

func request(qname string, qtype uint16) *dns.Msg {
	return new(dns.Msg).SetQuestion(qname, qtype).SetEdns0(4096, true)
}

func ask(t *testing.T, h handler, request *dns.Msg, tcp bool) (*dns.Msg, int) {
	t.Helper()
	w := &recorder{ResponseWriter: test.ResponseWriter{TCP: tcp}}
	if _, err := h.ServeDNS(t.Context(), w, request); err != nil {
		t.Fatal(err)
	}
	response := new(dns.Msg)
	if err := response.Unpack(w.wire); err != nil {
		t.Fatal(err)
	}
	return response, len(w.wire)
}

// outline gives the rcode, AA and TC, and the types in each section.
func outline(m *dns.Msg) string {
	words := []string{dns.RcodeToString[m.Rcode]}
	if m.Authoritative {
		words = append(words, "aa")
	}
	if m.Truncated {
		words = append(words, "tc")
	}
	for _, section := range [][]dns.RR{m.Answer, m.Ns, m.Extra} {
		words = append(words, "|")
		for _, rr := range section {
			if rtype := rr.Header().Rrtype; rtype != dns.TypeOPT {
				words = append(words, dns.Type(rtype).String())
			}
		}
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, h handler, request *dns.Msg, tcp bool, want string) {
	t.Helper()
	if response, _ := ask(t, h, request, tcp); outline(response) != want {
		t.Errorf("%s: got %q, want %q", &request.Question[0], outline(response), want)
	}
}

func TestEachKindOfQuestionGetsItsAnswer(t *testing.T) {
	long := strings.Repeat("x", 60) + "."
	h := serving(full, mustLoad(t, apex+signature("ns", "A", 8)+`
ns TXT text
loop1 CNAME loop2
loop2 CNAME loop1
dangling CNAME nowhere
into-child CNAME www.child
child NS ns.child
ns.child A 192.0.2.2
mail MX 0 ns.child
self DNAME self
grows DNAME `+long+long+long+"\n"))
	for _, c := range []struct {
		qname string
		qtype uint16
		want  string
	}{
		{"ns.example.", dns.TypeANY, "NOERROR aa | A RRSIG | NS |"},
		{"ns.example.", dns.TypeRRSIG, "NOERROR aa | RRSIG | NS | A RRSIG"},
		{"mail.example.", dns.TypeRRSIG, "NOERROR aa | | SOA |"},
		{"example.", dns.TypeNS, "NOERROR aa | NS | | A RRSIG"},
		{"mail.example.", dns.TypeMX, "NOERROR aa | MX | NS | A RRSIG"},
		{"loop1.example.", dns.TypeA, "NOERROR aa | CNAME CNAME | |"},
		{"dangling.example.", dns.TypeA, "NXDOMAIN aa | CNAME | SOA |"},
		{"into-child.example.", dns.TypeA, "NOERROR aa | CNAME | NS | A"},
		{"ns.child.example.", dns.TypeA, "NOERROR | | NS | A"},
		{"child.example.", dns.TypeDS, "NOERROR aa | | SOA |"},
		{"a.self.example.", dns.TypeA, "NOERROR aa | DNAME CNAME | |"},
		{long + "0123456789.grows.example.", dns.TypeA, "YXDOMAIN aa | DNAME | |"},
		{long + "123456789.grows.example.", dns.TypeA, "NOERROR aa | DNAME CNAME | |"},
		{"other.", dns.TypeA, "REFUSED | | |"},
		{"example.", dns.TypeAXFR, "REFUSED | | |"},
		{"example.", dns.TypeMAILB, "NOTIMP | | |"},
	} {
		expect(t, h, request(c.qname, c.qtype), true, c.want)
	}
	expect(t, h, request("example.", dns.TypeA).SetEdns0(512, false), true, "FORMERR | | |")
	expect(t, h, new(dns.Msg).SetNotify("example."), true, "NOTIMP | | |")
}

func TestALongAliasChainIsCutShort(t *testing.T) {
	text := apex
	for i := range 2 * maxAliases {
		text += fmt.Sprintf("c%d CNAME c%d\n", i, i+1)
	}
	want := "NOERROR aa |" + strings.Repeat(" CNAME", maxAliases) + " | |"
	expect(t, serving(minimal, mustLoad(t, text)), request("c0.example.", dns.TypeA), true, want)
}

func signedHost(t *testing.T, size int) *zone {
	return mustLoad(t, apex+"host A 192.0.2.2\n"+
		signature("host", "A", size)+signature("@", "NS", size)+signature("ns", "A", size))
}

func TestUDPGivesTheWholeAnswerOrTC(t *testing.T) {
	z, host := signedHost(t, 666), request("host.example.", dns.TypeA)
	expect(t, serving(minimal, z), host, false, "NOERROR aa | A RRSIG | |")
	expect(t, serving(full, z), host, false, "NOERROR aa tc | | |")
	expect(t, serving(full, z), host, true, "NOERROR aa | A RRSIG | NS RRSIG | A RRSIG")
}

func TestAnEDNSSizeBelow512Means512(t *testing.T) {
	small := new(dns.Msg).SetQuestion("host.example.", dns.TypeA).SetEdns0(100, true)
	expect(t, serving(minimal, signedHost(t, 416)), small, false, "NOERROR aa | A RRSIG | |")
	expect(t, serving(minimal, signedHost(t, 417)), small, false, "NOERROR aa tc | | |")
}

func TestOptionalSectionsGoBeforeAnAnswerIsTooLarge(t *testing.T) {
	const fillsAMessage = 65535 - 96
	for size, want := range map[int]string{
		29792:             "NOERROR aa | A RRSIG | NS RRSIG |",
		fillsAMessage:     "NOERROR aa | A RRSIG | |",
		fillsAMessage + 1: "SERVFAIL | | |",
	} {
		expect(t, serving(full, signedHost(t, size)), request("host.example.", dns.TypeA), true, want)
	}
}

func TestTheQuestionsCaseIsKeptAndCostsNothing(t *testing.T) {
	h := serving(full, signedHost(t, 64))
	_, lowerSize := ask(t, h, request("host.example.", dns.TypeA), true)
	response, size := ask(t, h, request("hOsT.eXaMpLe.", dns.TypeA), true)
	if size != lowerSize || response.Question[0].Name != "hOsT.eXaMpLe." {
		t.Errorf("got %d bytes, want %d:\n%s", size, lowerSize, response)
	}
}

func TestNamesBeyondAPointersReachStayIntact(t *testing.T) {
	response, _ := ask(t, serving(full, signedHost(t, 17000)), request("host.example.", dns.TypeA), true)
	if server := response.Ns[0].(*dns.NS).Ns; server != "ns.example." || response.Extra[1].Header().Name != server {
		t.Errorf("got %s and %s", server, response.Extra[1].Header().Name)
	}
}
