package signedzone

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

const apex = "$TTL 3600\n@ SOA ns admin 1 7200 900 86400 300\n@ NS ns\nns A 192.0.2.1\n"

func mustLoad(t *testing.T, text string) *zone {
	t.Helper()
	z, err := load(strings.NewReader(text), mustName(t, "example."), "db")
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func blob(size int) string { return base64.StdEncoding.EncodeToString(make([]byte, size)) }

// signature returns an RRSIG line of an unassigned algorithm.
func signature(owner, covered string, size int) string {
	return fmt.Sprintf("%s RRSIG %s 240 2 3600 20370101000000 20200101000000 1 example. %s\n", owner, covered, blob(size))
}

func TestBadZonesAreRefusedWithTheCause(t *testing.T) {
	const hashed = "00000000000000000000000000000000 NSEC3 1 0 0 - 00000000000000000000000000000000\n"
	for want, text := range map[string]string{
		"line: 5":                       apex + "a A 192.0.2\n",
		"other. A: the name is outside": apex + "other. A 192.0.2.1\n",
		"the class is CH":               apex + "a CH TXT x\n",
		"$INCLUDE":                      apex + "$INCLUDE other\n",
		"needs exactly one SOA":         apex + "@ SOA ns admin 2 1 1 1 1\n",
		"one SOA record at example.":    "a 60 A 192.0.2.1\n",
		"CNAME: the data is incomplete": apex + "a CNAME \\# 0\n",
		"over 65,535 bytes":             apex + "@ DNSKEY 256 3 240 " + blob(65532) + "\n",
		"the data has 1 at line: 5":     apex + "a TYPE20 \\# 2 00\n",
		"line: 8":                       apex + "a TYPE20 ( \\# 1\n00\n)\na A 192.0.2\n",
		"cannot hold type 0":            apex + "a TYPE0 \\# 0\n",
		"no NSEC3PARAM":                 apex + hashed,
		"matches the apex":              apex + hashed + "@ NSEC3PARAM 1 0 0 -\n",
		"2501 iterations":               apex + hashed + "@ NSEC3PARAM 1 0 2501 -\n",
	} {
		_, err := load(strings.NewReader(text), mustName(t, "example."), "db")
		if err == nil || !strings.HasPrefix(err.Error(), "db: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestRecordsKeepTheirBytesHoweverTheyAreSpelt(t *testing.T) {
	for text, want := range map[string]rdata{
		`a TYPE20 \# 2 0131`:                             {dns.TypeISDN, "\x011"},
		"a A 192.0.2.1\n\t60 in isdn \\# 2 01 31\r\n":    {dns.TypeISDN, "\x011"},
		"a IN ( 1h SVCB ; \"(\n \\# 7 000100\nffff0000)": {dns.TypeSVCB, "\x00\x01\x00\xff\xff\x00\x00"},
		`a TYPE65535 \# 0`:                               {65535, ""},
		`a ISDN "150862028003217"`:                       {dns.TypeISDN, "\x0f150862028003217"},
		`a ISDN "1 2"`:                                   {dns.TypeISDN, "\x031 2"},
		`a HINFO "a;(\"" \000\ b`:                        {dns.TypeHINFO, "\x04a;(\"\x03\x00 b"},
		`a HINFO "" ""`:                                  {dns.TypeHINFO, "\x00\x00"},
		`a TXT "\#" 1 00`:                                {dns.TypeTXT, "\x01#\x011\x0200"},
		`a TXT A \# 0`:                                   {dns.TypeTXT, "\x01A\x01#\x010"},
	} {
		n, _ := mustLoad(t, apex+text).nodes.find(mustName(t, "a.example."))
		if set := n.get(want.rtype); set == nil || set.data[0] != want.wire {
			t.Errorf("%s: got %+v", text, set)
		}
	}
}

func TestASignatureInTheGenericFormCoversItsType(t *testing.T) {
	z := mustLoad(t, apex+`ns TYPE46 \# 20 0001`+strings.Repeat("00", 18))
	if n, _ := z.nodes.find(mustName(t, "ns.example.")); len(n.get(dns.TypeA).signatures) != 1 {
		t.Errorf("got %+v", n.rrsets)
	}
}

func TestTheLargestRecordLoads(t *testing.T) {
	z := mustLoad(t, apex+"@ DNSKEY 256 3 240 "+blob(65531)+"\n")
	if size := len(z.apex.get(dns.TypeDNSKEY).data[0]); size != 65535 {
		t.Errorf("got %d bytes", size)
	}
}

func TestScatteredAndRepeatedRecordsMakeOneRRset(t *testing.T) {
	z := mustLoad(t, apex+signature("Ns", "A", 1)+"b A 192.0.2.9\n"+
		"NS 60 A 192.0.2.2\n\\110s A 192.0.2.1\n"+signature("ns", "A", 1)+signature("ns", "TXT", 1))
	n, _ := z.nodes.find(mustName(t, "ns.example."))
	if set := n.get(dns.TypeA); len(n.rrsets) != 1 || len(set.data) != 2 || len(set.signatures) != 1 || set.ttl != 60 {
		t.Errorf("got %+v", n.rrsets)
	}
}
