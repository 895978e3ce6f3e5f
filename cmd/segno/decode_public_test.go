package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/segno-flow/segno/internal/testenv"
)

// decodePublic runs in the folder of the public files, and wants success.
func decodePublic(t *testing.T, args string) string {
	t.Helper()
	result := runDecode(t, testenv.Shared(t, "data/mainframe"), nil, strings.Fields(args)...)
	if result.status != 0 {
		t.Fatalf("%s: status %d: %s", args, result.status, result.stderr)
	}
	return result.stdout
}

func readPublic(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "data/mainframe/"+path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A decodedRow has a record's values by their paths, with underscores for hyphens.
type decodedRow map[string]any

func decodedRows(t *testing.T, text string) (rows []decodedRow) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	for decoder.UseNumber(); decoder.More(); {
		var record any
		if err := decoder.Decode(&record); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, decodedRow{})
		rows[len(rows)-1].add("", record)
	}
	return rows
}

func (r decodedRow) add(path string, value any) {
	path = strings.TrimPrefix(path, "RECORD.") // one expected file keeps the 01 level
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			r.add(strings.TrimPrefix(path+"."+strings.ReplaceAll(name, "-", "_"), "."), member)
		}
	case []any:
		r[path+".length"] = json.Number(fmt.Sprint(len(value)))
		for i, entry := range value {
			r.add(fmt.Sprint(path, ".", i), entry)
		}
	default:
		r[path] = value
	}
}

func (r decodedRow) number(path string) *big.Rat {
	n, _ := new(big.Rat).SetString(fmt.Sprint(r[path]))
	return n
}

func TestDecodeCardDemo(t *testing.T) {
	for _, c := range []struct{ copybook, data, twin, field, sum string }{
		{"CVCUS01Y", "CUSTDATA", "custdata", "CUST_ID", "1275.00"},
		{"CVACT01Y", "ACCTDATA", "acctdata", "ACCT_CURR_BAL", "12269.00"},
		{"CVACT02Y", "CARDDATA", "carddata", "CARD_ACCT_ID", "1275.00"},
		{"CVACT03Y", "CARDXREF", "cardxref", "XREF_CUST_ID", "1275.00"},
		{"CVTRA06Y", "DALYTRAN", "dailytran", "DALYTRAN_AMT", "104801.54"},
	} {
		t.Run(c.data, func(t *testing.T) {
			t.Parallel()
			book := "--copybook carddemo/app/cpy/" + c.copybook + ".cpy "
			got := decodePublic(t, book+"carddemo/app/data/EBCDIC/AWS.M2.CARDDEMO."+c.data+".PS")
			twin := decodePublic(t, book+"--recfm lines --codepage ascii carddemo/app/data/ASCII/"+c.twin+".txt")
			if strings.Replace(got, `"ACCT-ADDR-ZIP":"ZEROAPR"`, `"ACCT-ADDR-ZIP":"A000000000"`, 1) != twin { // the twin's one known difference
				t.Error("the ASCII twin differs")
			}
			for _, tape := range []string{"tapes/carddemo-fb.aws", "tapes/carddemo-fb.het", "tapes/carddemo-fb.het --dataset CARDDEMO." + c.data} {
				if decodePublic(t, book+tape) != got {
					t.Errorf("%s differs", tape)
				}
			}
			sum := new(big.Rat)
			for _, row := range decodedRows(t, got) {
				sum.Add(sum, row.number(c.field))
			}
			if sum.FloatString(2) != c.sum {
				t.Errorf("%s sums to %s", c.field, sum.FloatString(2))
			}
		})
	}
}

func TestDecodeAWSSamples(t *testing.T) {
	want := strings.Split(readPublic(t, "mdu/sample-data/COBVBFM2.ASCII.txt"), "\n")
	for _, source := range []string{"--recfm V mdu/sample-data/COBVBFM2.EBCDIC.txt", "--dataset 1 tapes/odo-vb-vbs.aws", "--recfm VBS tapes/odo-vb-vbs.aws"} {
		var got []string
		for _, row := range decodedRows(t, decodePublic(t, "--copybook mdu/LegacyReference/COBVBFM2.cpy "+source)) {
			line := fmt.Sprintf("%s|%02s|%03s", row["OUT_KEY.OUTK_TYPE"], row["OUT_KEY.OUTK_SEQT"], row["OUT_REC_CNT"])
			for i := range 10 {
				if entry := fmt.Sprintf("OUT_REC.%d.", i); row[entry+"OUT_NAME"] != nil {
					line += fmt.Sprintf("|%09s|%s", row[entry+"OUT_REC_NO"], row[entry+"OUT_NAME"])
				} else {
					line += "||"
				}
			}
			got = append(got, line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives:\n%s", source, strings.Join(got, "\n"))
		}
	}
}

// printableASCII is what is left of a text under every one of Cobrix's ways with other characters.
func printableASCII(r rune) bool { return ' ' < r && r <= '~' }

// sameAsCobrix compares text only in the characters that keep accepts.
func sameAsCobrix(got, want decodedRow, path string, keep func(rune) bool) bool {
	if text, ok := want[path].(string); ok {
		ours, _ := got[path].(string)
		drop := func(r rune) bool { return !keep(r) }
		trimmed := func(s string) string { return strings.TrimFunc(s, drop) }
		if !strings.ContainsFunc(trimmed(ours), func(r rune) bool { return r != ' ' && drop(r) }) {
			return got[path] != nil && trimmed(ours) == trimmed(text)
		}
		return strings.Join(strings.FieldsFunc(ours, drop), "") == strings.Join(strings.FieldsFunc(text, drop), "")
	}
	ours, theirs := got.number(path), want.number(path)
	if ours != nil && (path == "FLOAT_01" || path == "DOUBLE_01") {
		ratio, _ := ours.Quo(ours, theirs).Float64()
		return math.Abs(ratio-1) < 1e-6
	}
	return ours != nil && ours.Cmp(theirs) == 0
}

func TestDecodeCobrix(t *testing.T) {
	const test17 = "test17_hierarchical.cob test17/HIERARCHICAL.DATA.RDW.dat --recfm V --rdw le-exclusive --padded-numbers" +
		" --view COMPANY:SEGMENT-ID=1 --view DEPT:SEGMENT-ID=2 --view EMPLOYEE:SEGMENT-ID=3 --view OFFICE:SEGMENT-ID=4" +
		" --view CUSTOMER:SEGMENT-ID=5 --view CONTACT:SEGMENT-ID=6 --view CONTRACT:SEGMENT-ID=7"
	const test5, test9 = " test5b_data/COMP.DETAILS.FEB02.DATA.RDW.BE.dat --allow-short ", "test9_copybook.cob test9_data/TRAN.APR14.NPT.DATA.dat --keep-padding --codepage "
	for _, c := range []struct {
		expected, args string
		records        int
	}{
		{"test1_expected/test1.txt", "test1_copybook.cob test1_data/example.bin", 10},
		{"test1a_expected/test1a.txt", "test1a_copybook.cob test1_data/example.bin --record-header 2 --record-trailer 27", 10},
		{"test4_expected/test4.txt", "test4_copybook.cob test4_data/COMP.DETAILS.SEP30.DATA.dat --recfm V --rdw le-exclusive --codepage latin1 --allow-short", 1000},
		{"test5_expected/test5b.txt", "test5_copybook.cob" + test5 + "--recfm V --rdw be-exclusive", 1000},
		{"test5_expected/test5d.txt", "test5d_copybook.cob" + test5 + "--length-field RECORD-LENGTH --length-adjust 4", 1000},
		{"test6_expected/test6.txt", "test6_copybook.cob test6_data/INTEGR.TYPES.NOV28.DATA.dat --float ieee", 100},
		{"test9_expected/test9_cp037_ext.txt", test9 + "037", 1000},
		{"test9_expected/test9_cp273.txt", test9 + "273", 1000},
		{"test9_expected/test9_cp1141.txt", test9 + "1141", 1000},
		{"test13_expected/test13a.txt", "test13a_file_header_footer.cob test13a_data/TRAN2.JUN24.DATA.dat --file-header 10 --file-trailer 12", 50},
		{"test17_expected/test17a.txt", test17, 951},
		{"test19_display_num_expected/test19.txt", "test19_display_num.cob test19_display_num/data.dat --skip-last 1", 6},
		{"test21_expected/test21.txt", "test21_copybook.cob test21_data/data.dat --codepage ascii --tables shrink", 5},
	} {
		name := strings.TrimSuffix(filepath.Base(c.expected), ".txt")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := decodedRows(t, decodePublic(t, "--copybook cobrix/data/"+strings.Replace(c.args, " ", " cobrix/data/", 1)))
			want := decodedRows(t, readPublic(t, "cobrix/data/"+c.expected))
			if len(got) != c.records {
				t.Fatalf("%d records", len(got))
			}
			keep := printableASCII
			switch {
			case name == "test13a":
				slices.SortStableFunc(got, func(a, b decodedRow) int {
					return cmp.Or(cmp.Compare(a["COMPANY_ID"].(string), b["COMPANY_ID"].(string)), a.number("AMOUNT").Cmp(b.number("AMOUNT")))
				})
			case name == "test19": // Cobrix reads these blanks as zero, and drops the last record's invalid numbers
				delete(want[5], "WS_AMOUNT_FRACTION")
				want = want[:6]
			case strings.HasPrefix(name, "test9"):
				keep = func(r rune) bool { return r != ' ' && !unicode.IsControl(r) }
			}
			for i, row := range want {
				maps.DeleteFunc(row, func(path string, _ any) bool { return strings.Contains(path, "_Id") || path == "Record_Byte_Length" })
				for path := range row {
					if !sameAsCobrix(got[i], row, path, keep) {
						t.Errorf("record %d: %s is %q, want %q", i+1, path, got[i][path], row[path])
					}
				}
			}
		})
	}
}

func TestDecodeSuggestsShrinkingTables(t *testing.T) {
	got := runDecode(t, testenv.Shared(t, "data/mainframe/cobrix/data"), nil, "--copybook", "test21_copybook.cob", "--codepage", "ascii", "test21_data/data.dat")
	if got.status != 1 || !strings.Contains(got.stderr, "try --tables shrink") {
		t.Errorf("got %+v", got)
	}
}

func TestDecodeLayoutAgreesWithCobrix(t *testing.T) {
	var items []struct {
		Name         string
		Offset, Size int
	}
	if err := json.Unmarshal([]byte(decodePublic(t, "--copybook cobrix/data/test6_copybook.cob --layout --json")), &items); err != nil || len(items) != 196 {
		t.Fatalf("%d items: %v", len(items), err)
	}
	want := bytes.Join(bytes.Fields([]byte(readPublic(t, "cobrix/data/test6_expected/test6_layout.txt")+" .")), []byte(" "))
	for i, it := range items {
		line := fmt.Sprintf(" %s %d %d %d %d ", strings.ReplaceAll(it.Name, "-", "_"), i+1, it.Offset+1, it.Offset+it.Size, it.Size)
		if !bytes.Contains(want, []byte(line)) {
			t.Errorf("Cobrix's layout has no line%s", line)
		}
	}
}
