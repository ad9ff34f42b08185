package signedzone

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

// No zone holds type 0 (RFC 6895 section 3.1), and the library has no structure for it.
const (
	placeholderType = dns.TypeNone
	placeholderText = `TYPE0 \# 0`
)

// The data of these types is only strings, which the library pads, splits or leaves escaped.
var stringTypes = map[uint16]bool{dns.TypeHINFO: true, dns.TypeISDN: true, dns.TypeX25: true, dns.TypeGPOS: true}

// The library drops the relay of an AMTRELAY record that has the discovery bit, so only its generic form is read.
func init() { delete(dns.TypeToRR, dns.TypeAMTRELAY) }

// An rdata is a record's type, and its data in wire form.
type rdata struct {
	rtype uint16
	wire  string
}

// A verbatimReader passes a zone file on to the library's parser, but keeps back the data that the parser might
// change or refuse. It turns even the generic form of RFC 3597 into a structure, which need not pack into the same
// bytes. The parser gets a placeholder, and so still settles the record's owner, TTL and class.
type verbatimReader struct {
	entries entryReader
	file    string
	unread  []byte
	kept    []rdata // one for each placeholder that take has not been given yet
}

func newVerbatimReader(text *bufio.Reader, file string) *verbatimReader {
	return &verbatimReader{entries: entryReader{lines: text}, file: file}
}

func (r *verbatimReader) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		e, err := r.entries.next()
		if err != nil {
			return 0, err
		}
		if r.unread, err = r.keepBack(e); err != nil {
			return 0, fmt.Errorf("%s: %w at line: %d", r.file, err, e.line)
		}
	}
	count := copy(into, r.unread)
	r.unread = r.unread[count:]
	return count, nil
}

// take returns the data of the record that the parser has just given.
func (r *verbatimReader) take(rr dns.RR, buffer []byte) (rdata, error) {
	if rr.Header().Rrtype != placeholderType {
		return packData(rr, buffer)
	}
	if len(r.kept) == 0 || r.kept[0].rtype == placeholderType {
		return rdata{}, errors.New("a zone cannot hold type 0")
	}
	data := r.kept[0]
	r.kept = r.kept[1:]
	return data, nil
}

// keepBack returns the text that the parser is to see.
func (r *verbatimReader) keepBack(e *fileEntry) ([]byte, error) {
	at, rtype, ok := e.recordType()
	if !ok || at+1 == len(e.words) || !e.whole {
		return e.text, nil
	}
	var wire string
	var err error
	switch data := e.words[at+1:]; {
	case string(data[0]) == `\#`:
		wire, err = genericData(data[1:])
	case stringTypes[rtype]:
		wire, err = stringData(data)
	default:
		return e.text, nil
	}
	if err != nil {
		return nil, fmt.Errorf("bad %s data: %w", dns.Type(rtype), err)
	}
	r.kept = append(r.kept, rdata{rtype, wire})
	var text []byte
	if !e.hasOwner() {
		text = append(text, ' ')
	}
	for _, word := range e.words[:at] {
		text = append(append(text, word...), ' ')
	}
	// As many lines as before, so that the parser's errors name the right one.
	return append(text, placeholderText+strings.Repeat("\n", max(1, bytes.Count(e.text, []byte("\n"))))...), nil
}

func genericData(words [][]byte) (string, error) {
	if len(words) == 0 {
		return "", errors.New(`write it as \# LENGTH HEX`)
	}
	length, err := strconv.ParseUint(string(words[0]), 10, 16)
	if err != nil {
		return "", errors.New("the length is not a number from 0 to 65535")
	}
	wire, err := hex.AppendDecode(nil, bytes.Join(words[1:], nil))
	if err == nil && len(wire) != int(length) {
		err = fmt.Errorf("the length says %d bytes, and the data has %d", length, len(wire))
	}
	return string(wire), err
}

func stringData(words [][]byte) (string, error) {
	var texts dns.TXT
	for _, word := range words {
		if word[0] == '"' {
			word = word[1 : len(word)-1]
		}
		texts.Txt = append(texts.Txt, string(word))
	}
	data, err := packData(&texts, make([]byte, dns.Len(&texts)+1))
	return data.wire, err
}

// packData leaves the record without its owner.
func packData(rr dns.RR, buffer []byte) (rdata, error) {
	rr.Header().Name = "."
	end, err := dns.PackRR(rr, buffer, 0, nil, false)
	if err != nil {
		return rdata{}, fmt.Errorf("the data is malformed or over 65,535 bytes: %w", err)
	}
	return rdata{rr.Header().Rrtype, string(buffer[len(rootName)+recordFixedBytes : end])}, nil
}
