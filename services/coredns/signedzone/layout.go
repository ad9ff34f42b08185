package signedzone

import "github.com/miekg/dns"

// A layout says where a type's data has domain names.
type layout struct {
	before       int  // bytes before the first name
	names        int  // names, one after another
	compressible bool // only the types of RFC 1035 are (RFC 3597 section 4)
	host         bool // a full answer carries the addresses of the first name
}

var layouts = map[uint16]layout{
	dns.TypeNS:    {names: 1, compressible: true, host: true},
	dns.TypeMD:    {names: 1, compressible: true},
	dns.TypeMF:    {names: 1, compressible: true},
	dns.TypeCNAME: {names: 1, compressible: true},
	dns.TypeSOA:   {names: 2, compressible: true},
	dns.TypeMB:    {names: 1, compressible: true},
	dns.TypeMG:    {names: 1, compressible: true},
	dns.TypeMR:    {names: 1, compressible: true},
	dns.TypePTR:   {names: 1, compressible: true},
	dns.TypeMINFO: {names: 2, compressible: true},
	dns.TypeMX:    {before: 2, names: 1, compressible: true, host: true},
	dns.TypeSRV:   {before: 6, names: 1, host: true},
	dns.TypeDNAME: {names: 1},
	dns.TypeRRSIG: {before: rrsigFixedBytes, names: 1},
}

// target returns the first name in a loaded record's data.
func target(rtype uint16, data string) name {
	n, _ := leadingName(data[layouts[rtype].before:])
	return n
}
