package signedzone

import (
	"bufio"
	"io"
	"strconv"
	"strings"

	"github.com/miekg/dns"
)

// A fileEntry is a line of a zone file, or the lines that parentheses or quotes join (RFC 1035 section 5.1).
type fileEntry struct {
	text  []byte
	words [][]byte // with their quotes and escapes
	line  int
	whole bool // its parentheses and quotes pair up
}

func (e *fileEntry) hasOwner() bool { return e.text[0] != ' ' && e.text[0] != '\t' }

// recordType finds the word after the owner, TTL and class.
func (e *fileEntry) recordType() (at int, rtype uint16, ok bool) {
	if e.text[0] == '$' {
		return 0, 0, false
	}
	if e.hasOwner() {
		at = 1
	}
	for end := min(at+3, len(e.words)); at < end; at++ {
		word := strings.ToUpper(string(e.words[at]))
		if rtype, ok = dns.StringToType[word]; ok {
			return at, rtype, true
		}
		if digits, numbered := strings.CutPrefix(word, "TYPE"); numbered {
			number, err := strconv.ParseUint(digits, 10, 16)
			return at, uint16(number), err == nil
		}
	}
	return 0, 0, false
}

// An entryReader splits a zone file. Judging the entries is left to its caller.
type entryReader struct {
	lines *bufio.Reader
	read  int // lines
	entry fileEntry
}

// next returns an entry that is good until the next call, or io.EOF.
func (r *entryReader) next() (*fileEntry, error) {
	e := &r.entry
	*e = fileEntry{text: e.text[:0], words: e.words[:0], line: r.read + 1}
	var s splitter
	for {
		part, err := r.lines.ReadSlice('\n')
		e.text = append(e.text, part...)
		if err == bufio.ErrBufferFull {
			continue
		}
		if err != nil && (err != io.EOF || len(e.text) == 0) {
			return nil, err
		}
		r.read++
		s.split(e)
		e.whole = s.depth == 0 && !s.quoted
		if e.whole || s.depth < 0 || err == io.EOF {
			return e, nil
		}
	}
}

// A splitter keeps its place while an entry grows by a line at a time.
type splitter struct {
	at, wordStart, depth int
	quoted               bool
}

func (s *splitter) split(e *fileEntry) {
	endWord := func(end int) {
		if end > s.wordStart {
			e.words = append(e.words, e.text[s.wordStart:end])
		}
		s.wordStart = end
	}
	for ; s.at < len(e.text); s.at++ {
		switch c := e.text[s.at]; {
		case c > ';' && c != '\\': // most of a signed zone
		case c == '\\':
			s.at = min(s.at+1, len(e.text)-1)
		case s.quoted:
			if s.quoted = c != '"'; !s.quoted {
				endWord(s.at + 1)
			}
		case c == '"':
			endWord(s.at)
			s.quoted = true
		case c == ';':
			endWord(s.at)
			s.at, s.wordStart = len(e.text)-1, len(e.text)
		case c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '(' || c == ')':
			endWord(s.at)
			s.wordStart++
			if c == '(' {
				s.depth++
			} else if c == ')' {
				s.depth--
			}
		}
	}
	if !s.quoted {
		endWord(len(e.text))
	}
}
