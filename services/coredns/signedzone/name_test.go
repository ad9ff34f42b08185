package signedzone

import (
	"strings"
	"testing"
)

func mustName(t *testing.T, text string) name {
	t.Helper()
	n, err := parseName(text)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestKeysSortInCanonicalOrder(t *testing.T) {
	ordered := []string{
		".", "test.", `\000.test.`, `a.\000.test.`, `\000\000.test.`, `\001.test.`, `\001\000.test.`, `\002.test.`,
		"*.test.", "a.test.", "Z.a.test.", `a\000.test.`, `a\.z.test.`, "B.test.", `\200.test.`, "tests.",
	}
	for i := 1; i < len(ordered); i++ {
		if mustName(t, ordered[i-1]).lower().key() >= mustName(t, ordered[i]).lower().key() {
			t.Errorf("%s does not sort before %s", ordered[i-1], ordered[i])
		}
	}
}

func TestAncestryFollowsLabelsNotBytes(t *testing.T) {
	ancestor := mustName(t, "b.test.")
	for text, want := range map[string]bool{
		"b.test.": true, "a.b.test.": true,
		"test.": false, "ab.test.": false, `a\001b.test.`: false, `b\000a.test.`: false,
	} {
		n := mustName(t, text)
		if n.within(ancestor) != want || strings.HasPrefix(n.key(), ancestor.key()) != want {
			t.Errorf("%s within %s: want %v", text, ancestor, want)
		}
	}
}

func TestNamesEndAt255Bytes(t *testing.T) {
	longest := strings.Repeat("a.", 127)
	if n := mustName(t, longest); len(n) != 255 {
		t.Errorf("got %d bytes", len(n))
	}
	for _, text := range []string{"a" + longest, "a." + longest} {
		if n, err := parseName(text); err == nil {
			t.Errorf("accepted a name of %d bytes", len(n))
		}
	}
}
