package dataset_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/mainframe/dataset"
)

type options = dataset.Options

func save(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// read gives NUMBER@OFFSET:DATA for each record of up to four bytes, and then any error.
func read(opts options, paths ...string) string {
	r, err := dataset.Open(opts, dataset.Shape{Size: 4}, paths...)
	var got []string
	if err == nil {
		defer r.Close()
	}
	for batch := new(dataset.Batch); err == nil; {
		err = r.Fill(batch, 3, 100)
		for _, record := range batch.Records {
			got = append(got, fmt.Sprintf("%d@%d:%s", record.Number, record.Offset, record.Data))
		}
	}
	if !errors.Is(err, io.EOF) {
		got = append(got, err.Error())
	}
	return strings.Join(got, " ")
}

func zipped(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := io.WriteString(w, content); err != nil || w.Close() != nil {
		panic(err)
	}
	return out.String()
}

const (
	bare       = "\x00\x06\x00\x00ab\x00\x07\x00\x00cde"
	blocked    = "\x00\x11\x00\x00" + bare
	spanned    = "\x00\x09\x00\x00\x00\x05\x01\x00a" + "\x00\x09\x00\x00\x00\x05\x03\x00b" + "\x00\x0E\x00\x00\x00\x05\x02\x00c\x00\x05\x00\x00d"
	tapeMark   = "\x00\x00\x11\x00\x40\x00"
	unlabelled = "\x11\x00\x00\x00\xA0\x00" + blocked + tapeMark
)

var framings = []struct {
	opts          options
	content, want string
}{
	{options{}, "", ""},
	{options{}, "abcdefghijklmnopqrst", "1@0:abcd 2@4:efgh 3@8:ijkl 4@12:mnop 5@16:qrst"},
	{options{}, zipped("abcd") + zipped("efgh"), "1@0:abcd 2@4:efgh"},
	{options{Plain: true}, "\x1f\x8b\x08\x00", "1@0:\x1f\x8b\x08\x00"},
	{options{FileHeader: 1, FileTrailer: 5}, "HabcdefghTTTTT", "1@1:abcd 2@5:efgh"},
	{options{RecordHeader: 1, RecordTrailer: 2}, "HabcdTTHefghTT", "1@1:abcd 2@8:efgh"},
	{options{SkipFirst: 1, SkipLast: 2}, "headabcdefghtailtail", "2@4:abcd 3@8:efgh"},
	{options{RecordLength: 5}, "abcdefghij", "1@0:abcde 2@5:fghij"},
	{options{Format: dataset.V}, bare, "1@4:ab 2@10:cde"},
	{options{Format: dataset.V, RDW: dataset.BEExclusive}, "\x00\x02\x00\x00ab", "1@4:ab"},
	{options{Format: dataset.V, RDW: dataset.LE}, "\x00\x00\x06\x00ab\x06\x00\x00\x00cd", "1@4:ab 2@10:cd"},
	{options{Format: dataset.V, RDW: dataset.LEExclusive}, "\x00\x00\x02\x00ab", "1@4:ab"},
	{options{Format: dataset.VB}, blocked + "\x80\x00\x00\x11" + bare, "1@8:ab 2@14:cde 3@25:ab 4@31:cde"},
	{options{Format: dataset.V, Plain: true}, blocked, "1@4:" + bare},
	{options{Format: dataset.V}, "\x00\x0A\x00\x00" + bare[:6], "1@4:" + bare[:6]}, // a segment that starts with its own length
	{options{Format: dataset.VBS}, spanned, "1@8:abc 2@31:d"},
	{options{Format: dataset.Lines}, "\uFEFFab\r\n\r\nabcd\nx", "1@0:ab   2@9:abcd 3@14:x   "},
	{options{Format: dataset.V}, zipped(unlabelled), "1@8:ab 2@14:cde"},
	{options{Format: dataset.U, RecordHeader: 14}, unlabelled, "1@18:cde"},
}

func TestFraming(t *testing.T) {
	for _, c := range framings {
		if got := read(c.opts, save(t, c.content)); got != c.want {
			t.Errorf("%q with %+v\ngot  %q\nwant %q", c.content, c.opts, got, c.want)
		}
	}
}

func TestEachFileHasItsOwnHeaderAndNumbers(t *testing.T) {
	if got := read(options{FileHeader: 1, SkipLast: 1}, save(t, "Habcdtail"), save(t, "Hefghtail")); got != "1@1:abcd 1@1:efgh" {
		t.Errorf("got %q", got)
	}
}

func TestAFileAfterATapeIsNotPassedOver(t *testing.T) {
	if got := read(options{Format: dataset.V}, save(t, unlabelled), save(t, bare)); !strings.Contains(got, "is not an AWS or HET tape image") {
		t.Errorf("got %q", got)
	}
}

func TestErrorsSayWhatWouldFit(t *testing.T) {
	large, damaged := zipped(strings.Repeat("abcd", 100_000)+"ef"), []byte(zipped(unlabelled+strings.Repeat("\x00", 1<<17)))
	damaged[len(damaged)-5]++
	for _, c := range []struct {
		opts          options
		content, want string
	}{
		{options{}, "abcdefghij", "10 bytes are not a whole number of 4-byte records: 2 are left over\nhint: the size would fit --lrecl 5"},
		{options{}, bare, "hint: the file reads as --recfm V"},
		{options{}, strings.Repeat(bare, 4), "hint: the file reads as --recfm V; an explicit --recfm F"},
		{options{}, large, "record 100001: the data ends after 2 of the 4 bytes"},
		{options{}, large[:len(large)-9], "unexpected EOF"},
		{options{}, unlabelled, "block 1 has 17 bytes, which is not a whole number of 4-byte records"},
		{options{FileHeader: 9}, "abcd", "ends inside its header"},
		{options{FileTrailer: 9}, "abcd", "ends before its trailer"},
		{options{DataSet: "2"}, unlabelled, "0 data sets match --dataset 2"},
		{options{Format: dataset.V}, string(damaged), "checksum"},
		{options{Format: dataset.V}, "abcdefgh", "hint: the file's size fits --recfm F"},
		{options{Format: dataset.V}, blocked, "read as data\nhint: the file reads as --recfm VB;"},
		{options{Format: dataset.V}, spanned, "read as data\nhint: the file reads as --recfm VBS;"},
		{options{}, strings.Repeat("abcd\n", 16), "try --recfm lines"},
		{options{Format: dataset.V}, "abcdefg", "SITE RDW"},
		{options{Format: dataset.V}, "\x00\x06\x00\x00abcdef", "hint: the file reads as --recfm V --rdw be-exclusive"},
		{options{Format: dataset.V}, bare[:12], "record 2: the data ends after 2 of the 3 bytes"},
		{options{Format: dataset.VB}, blocked[:10], "the data ends after 0 of the 4 bytes of the record descriptor"},
		{options{Format: dataset.VB}, "\x00\x10\x00\x00" + bare, "runs past its block"},
		{options{Format: dataset.VB}, spanned, "hint: the file reads as --recfm VBS"},
		{options{Format: dataset.VBS}, spanned[9:], "out of order"},
		{options{Format: dataset.VBS}, spanned[:18], "the data ends"},
	} {
		if got := read(c.opts, save(t, c.content)); !strings.Contains(got, c.want) {
			t.Errorf("%.40q with %+v\ngot  %q\nwant %q", c.content, c.opts, got[max(0, len(got)-300):], c.want)
		}
	}
}

func TestWriter(t *testing.T) {
	for _, c := range []struct {
		format    dataset.Format
		blockSize int
		records   []string
		want      string
	}{
		{dataset.V, 0, []string{"ab", "cde"}, bare},
		{dataset.VB, 17, []string{"ab", "cde", "ab", "cde"}, blocked + blocked},
		{dataset.VBS, 9, []string{"abc"}, spanned[:18] + "\x00\x09\x00\x00\x00\x05\x02\x00c"},
	} {
		var out strings.Builder
		w, err := dataset.NewWriter(&out, c.format, dataset.IBM, c.blockSize)
		for _, record := range c.records {
			err = errors.Join(err, w.WriteRecord([]byte(record)))
		}
		if err = errors.Join(err, w.Flush()); err != nil || out.String() != c.want {
			t.Errorf("%s: got %q, %v", c.format, &out, err)
		}
	}
}

func FuzzRecordsComeFromTheFile(f *testing.F) {
	for _, c := range framings {
		f.Add([]byte(c.content), string(c.opts.Format), string(c.opts.RDW), uint8(c.opts.FileTrailer))
	}
	path := save(f, "")
	f.Fuzz(func(t *testing.T, content []byte, format, variant string, trailer uint8) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		opts := options{Format: dataset.Format(format), RDW: dataset.RDW(variant), FileTrailer: int(trailer)}
		r, err := dataset.Open(opts, dataset.Shape{Size: 4}, path)
		if err != nil {
			return
		}
		defer r.Close()
		_, onTape := r.DataSet()
		verbatim := !onTape && !bytes.HasPrefix(content, []byte{0x1F, 0x8B}) && opts.Format != dataset.VBS && opts.Format != dataset.Lines
		for record, err := r.Next(); err == nil; record, err = r.Next() {
			if verbatim && !bytes.HasPrefix(content[record.Offset:len(content)-int(trailer)], record.Data) {
				t.Fatalf("record %d is not what byte %d has", record.Number, record.Offset)
			}
		}
	})
}
