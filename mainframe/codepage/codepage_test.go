package codepage_test

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/mainframe/codepage"
)

func lookup(t testing.TB, name string) *codepage.Page {
	t.Helper()
	page, err := codepage.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// disagreements returns the codes that iconv reads differently. It drops those that it doesn't know.
func disagreements(t *testing.T, name string, codes [][]byte) (differ []string) {
	const lineFeed = 0x25
	iconv := exec.Command(testenv.Program(t, "iconv"), "-c", "-f", "IBM"+name, "-t", "UTF-8")
	iconv.Stdin = bytes.NewReader(bytes.Join(codes, []byte{lineFeed}))
	output, err := iconv.Output()
	if len(output) == 0 {
		testenv.Missing(t, fmt.Sprintf("an iconv that knows IBM%s (%v)", name, err))
	}
	theirs, page := strings.Split(string(output), "\n"), lookup(t, name)
	for i, code := range codes {
		if ours, _ := page.Decode(nil, code); string(ours) != theirs[i] {
			differ = append(differ, fmt.Sprintf("%X", code))
		}
	}
	return differ
}

func TestSingleBytesAgreeWithIconv(t *testing.T) {
	// Here IBM's tables, which ICU follows, differ from those of GNU.
	known := map[string][]string{
		"278": {"71", "E0"}, "285": {"A1"}, "870": {"B0"}, "871": {"4A", "C0"}, "875": {"6A", "74", "DD"}, "1026": {"9A", "9D", "BC"},
	}
	for _, name := range codepage.Names() {
		page := lookup(t, name)
		if !page.EBCDIC() {
			continue
		}
		var codes [][]byte
		for b := range 256 {
			if b != 0x25 && (!page.DoubleByte() || b != 0x0E && b != 0x0F) {
				codes = append(codes, []byte{byte(b)})
			}
		}
		if got := disagreements(t, name, codes); !slices.Equal(got, known[name]) {
			t.Errorf("%s differs from iconv at %q, want %q", name, got, known[name])
		}
	}
}

func TestDoubleBytesAgreeWithIconv(t *testing.T) {
	page := lookup(t, "930")
	var codes [][]byte
	for code := range 1 << 16 {
		shifted := []byte{0x0E, byte(code >> 8), byte(code), 0x0F}
		if _, err := page.DecodeDouble(nil, shifted[1:3]); err == nil {
			codes = append(codes, shifted)
		}
	}
	if len(codes) < 11_000 {
		t.Fatalf("only %d double-byte characters", len(codes))
	}
	for _, name := range []string{"930", "939"} {
		if got := disagreements(t, name, codes); len(got) > 0 {
			t.Errorf("%s differs from iconv at %q", name, got)
		}
	}
}

func TestNamesAsPeopleWriteThem(t *testing.T) {
	for name, want := range map[string]string{
		"37": "037", "cp037": "037", "IBM-1047": "1047", "IBM01140": "1140", "Latin-1": "latin1", "ISO-8859-1": "latin1", "US-ASCII": "ascii",
	} {
		if got := lookup(t, name).String(); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if _, err := codepage.Lookup("038"); err == nil || !strings.Contains(err.Error(), "037, 273") {
		t.Errorf("an unknown page gives %v", err)
	}
}

func TestNothingIsSubstituted(t *testing.T) {
	for _, c := range []struct {
		page, data string
		want       error
	}{
		{"ascii", "caf\xE9", codepage.ErrUndefined},
		{"utf8", "caf\xE9", codepage.ErrUndefined},
		{"875", "\xDC", codepage.ErrUndefined},
		{"939", "\x0E\x45\x0F", codepage.ErrHalf},
		{"939", "\x0E\xFE\xFE\x0F", codepage.ErrUndefined},
	} {
		if _, err := lookup(t, c.page).Decode(nil, []byte(c.data)); !errors.Is(err, c.want) {
			t.Errorf("%X in %s: %v, want %v", c.data, c.page, err, c.want)
		}
	}
	if _, err := lookup(t, "037").Encode(nil, "€"); err == nil {
		t.Error("037 has no euro sign")
	}
}

func FuzzDecodedTextEncodesBack(f *testing.F) {
	var pages []*codepage.Page
	for i, name := range codepage.Names() {
		pages = append(pages, lookup(f, name))
		f.Add(uint8(i), []byte("\xC1\x0E\x45\x62\x45\x66\x0F\x5B\x9F"))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		page := pages[int(which)%len(pages)]
		text, err := page.Decode(nil, data)
		if err != nil {
			return
		}
		encoded, err := page.Encode(nil, string(text))
		if again, _ := page.Decode(nil, encoded); err != nil || !bytes.Equal(again, text) {
			t.Fatalf("%s: %X is %q, which comes back as %q (%v)", page, data, text, again, err)
		}
	})
}

func ExamplePage_Decode() {
	page, _ := codepage.Lookup("939")
	text, _ := page.Decode(nil, []byte{0xC1, 0x0E, 0x45, 0x62, 0x45, 0x66, 0x0F, 0xF1})
	fmt.Println(string(text))
	// Output: A日本1
}
