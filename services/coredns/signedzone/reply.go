package signedzone

import "slices"

type section int

const (
	answer section = iota
	authority
	additional
)

// A need says whether a reply is still correct without an RRset.
type need bool

const (
	required need = true
	optional need = false
)

// An entry is an RRset in a reply. Its owner differs from the node's when a wildcard is expanded.
type entry struct {
	owner name
	set   *rrset
	need  need
}

type entryID struct {
	owner name
	set   *rrset
}

// A reply is the content of a response, before any limit on its size.
type reply struct {
	rcode         int
	authoritative bool
	truncated     bool
	errorText     string // of an Extended DNS Error
	sections      [3][]entry
	present       map[entryID]section
}

// add skips an RRset that the section has already, and an optional one that any section has.
func (r *reply) add(to section, owner name, set *rrset, need need) {
	id := entryID{owner.lower(), set}
	if in, present := r.present[id]; present && (in == to || need == optional) {
		return
	}
	if r.present == nil {
		r.present = map[entryID]section{}
	}
	r.present[id] = to
	r.sections[to] = append(r.sections[to], entry{owner, set, need})
}

func (r *reply) dropOptional(from section) {
	r.sections[from] = slices.DeleteFunc(r.sections[from], func(e entry) bool { return e.need == optional })
}
