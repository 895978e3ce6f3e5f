package tape_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/mainframe/codepage"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/mainframe/tape"
)

const mark = ""

// image writes blocks in chunks of up to 100 bytes.
func image(blocks ...string) (out []byte) {
	previous := 0
	chunk := func(data []byte, flags byte) {
		out = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(out, uint16(len(data))), uint16(previous))
		out, previous = append(append(out, flags, 0), data...), len(data)
	}
	for _, block := range blocks {
		if block == mark {
			chunk(nil, 0x40)
		}
		flags, left := byte(0x80), len(block)
		for data := range slices.Chunk([]byte(block), 100) {
			if left -= len(data); left == 0 {
				flags |= 0x20
			}
			chunk(data, flags)
			flags = 0
		}
	}
	return out
}

func label(format string, args ...any) string {
	page, _ := codepage.Lookup("037")
	text, _ := page.Encode(nil, fmt.Sprintf("%-80s", fmt.Sprintf(format, args...)))
	return string(text)
}

// A section is what one volume has of a data set.
type section struct {
	name          string
	number, part  int
	trailer       string
	countedBlocks int
	blocks        []string
}

func volume(serial string, sections ...section) []byte {
	blocks := []string{label("VOL1%s", serial)}
	for _, s := range sections {
		labels := func(id string, count int) []string {
			return []string{label("%s1%-17s%s%04d%04d%19s%06d", id, s.name, serial, s.part, s.number, "", count), label("%s2F0020000002%23sB", id, ""), label("UHL1"), mark}
		}
		blocks = slices.Concat(blocks, labels("HDR", 0), s.blocks, []string{mark}, labels(s.trailer, s.countedBlocks))
	}
	return image(append(blocks, mark)...)
}

// read gives NUMBER NAME FORMAT: BLOCKS; for each data set.
func read(volumes ...[]byte) (text string, err error) {
	r := tape.NewReader(func() (io.Reader, error) {
		if len(volumes) == 0 {
			return nil, io.EOF
		}
		defer func() { volumes = volumes[1:] }()
		return bytes.NewReader(volumes[0]), nil
	})
	for {
		set, err := r.Next()
		if errors.Is(err, io.EOF) {
			return text, nil
		}
		text += fmt.Sprintf("%d %s %s:", set.Number, set.Name, set.Format)
		for err == nil {
			var block []byte
			if block, err = r.Block(); err == nil {
				text += " " + string(block)
			}
		}
		if text += "; "; !errors.Is(err, io.EOF) {
			return text, err
		}
	}
}

var (
	long   = strings.Repeat("xy", 100)
	first  = volume("TAPE01", section{"A", 1, 1, "EOF", 0, nil}, section{"B", 2, 1, "EOV", 2, []string{"b1", long}})
	second = volume("TAPE02", section{"B", 2, 2, "EOF", 1, []string{"b3"}}, section{"C", 3, 1, "EOF", 1, []string{"c1"}})
	both   = "1 A FB:; 2 B FB: b1 " + long + " b3; 3 C FB: c1; "
)

func TestDataSetsSpanVolumes(t *testing.T) {
	if got, err := read(first, second); got != both || err != nil || !tape.IsImage(first) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestVolumesThroughADataSetReader(t *testing.T) {
	var paths []string
	for i, content := range [][]byte{first, second} {
		paths = append(paths, filepath.Join(t.TempDir(), "volume"))
		if err := os.WriteFile(paths[i], content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"b": "b1" + long + "b3", "3": "c1", "A": ""} {
		r, err := dataset.Open(dataset.Options{DataSet: name}, dataset.Shape{Size: 2}, paths...)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for err == nil {
			var record dataset.Record
			record, err = r.Next()
			got += string(record.Data)
		}
		if r.Close(); got != want || !errors.Is(err, io.EOF) {
			t.Errorf("data set %s is %q, %v", name, got, err)
		}
	}
}

func TestWithoutLabels(t *testing.T) {
	if got, err := read(image("a1", "a2", mark, "b1", mark, mark)); got != "1  : a1 a2; 2  : b1; " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFaultsAreReported(t *testing.T) {
	for want, volumes := range map[string][][]byte{
		"goes on after volume TAPE01":                        {first},
		"is its part 2":                                      {second, first},
		"part 2 of B should follow volume TAPE01":            {first, first},
		"has 1 blocks of it, but the EOF1 label counts 2":    {volume("TAPE01", section{"A", 1, 1, "EOF", 2, []string{"a1"}})},
		"has 1 blocks of it, but the EOV1 label counts 0":    {volume("TAPE01", section{"B", 2, 1, "EOV", 0, []string{"b1"}}), second},
		"has no trailer label":                               {volume("TAPE01", section{"A", 1, 1, "XXX", 1, []string{"a1"}})},
		"the block header at byte 86 is 500051":              {slices.Concat(first[:88], []byte{0x51}, first[89:])},
		"stops inside data set 1 (no labels), after 2 block": {image("a1", "a2")},
	} {
		if _, err := read(volumes...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNoCutGoesUnnoticed(t *testing.T) {
	whole := volume("TAPE01", section{"A", 1, 1, "EOF", 2, []string{"a1", long}})
	want, _ := read(whole)
	for n := range len(whole) {
		if got, err := read(whole[:n]); err == nil && got != want && got != "" {
			t.Fatalf("the first %d bytes read as %q", n, got)
		}
	}
}

func TestImagesThatHerculesCompressed(t *testing.T) {
	hetupd, dir := testenv.Program(t, "hetupd"), t.TempDir()
	block, plain := strings.Repeat(long, 50), filepath.Join(dir, "plain.aws")
	if err := os.WriteFile(plain, volume("TAPE01", section{"A", 1, 1, "EOF", 2, []string{block, block}}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, method := range []string{"-z", "-b"} {
		compressed := filepath.Join(dir, method+".het")
		output, err := exec.Command(hetupd, method, plain, compressed).CombinedOutput()
		data, _ := os.ReadFile(compressed)
		if err != nil || !tape.IsImage(data) || len(data) > len(block) {
			t.Fatalf("hetupd %s made %d bytes: %v: %s", method, len(data), err, output)
		}
		if got, err := read(data); got != "1 A FB: "+block+" "+block+"; " || err != nil {
			t.Errorf("%s: got %.50q, %v", method, got, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(first, second)
	f.Add(image("a1", mark, "b1", mark, mark), []byte{})
	f.Fuzz(func(t *testing.T, a, b []byte) {
		alone, errAlone := read(a)
		if together, _ := read(a, b); errAlone == nil && !strings.HasPrefix(together, alone) {
			t.Fatalf("a second volume changes %q to %q", alone, together)
		}
	})
}
