package copybook_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// outline gives NAME@offset+size for each item below the 01 levels.
func outline(book *copybook.Copybook) string {
	var items []string
	for _, record := range book.Records {
		for it := range record.All() {
			if it != record {
				items = append(items, fmt.Sprintf("%s@%d+%d", strings.ToUpper(it.String()), it.Offset, it.Span()))
			}
		}
	}
	return strings.Join(items, " ")
}

func checkOutline(t *testing.T, path, text, want string) {
	t.Helper()
	book, err := copybook.Parse(path, text, copybook.Options{})
	if err != nil {
		t.Errorf("%v, in:\n%s", err, text)
	} else if got := outline(book); got != want {
		t.Errorf("got  %s\nwant %s, from:\n%s", got, want, text)
	}
}

func cards(sequence, identification string, lines ...string) (text string) {
	for _, line := range lines {
		text += fmt.Sprintf("%-6s%-66s%s\n", sequence, line, identification)
	}
	return text
}

var entries = []string{" 01  REC.", "* IT'S A COMMENT. 05 NO PIC X.", "     05  A PIC X(3).", "", "     05  B PIC S9(5)V99", "           COMP-3."}

var sourceForms = map[string]string{
	"fixed":            cards("", "", entries...),
	"sequence numbers": cards("000100", "00000100", entries...),
	"change marks":     cards("CR 12*", "PAYROLL.", entries...),
	"starred marks":    "*** A banner, from column 1\n" + cards("000100", "", entries[:3]...) + cards("*NEW*", "", entries[3:]...),
	"free comment":     "01 R.\n    05 A PIC XXX.\n*      05 OLD PIC X.\n    05 B PIC S9(5)V99 COMP-3.",
	"identification":   cards("", "REC-0001", entries...),
	"CRLF":             "\uFEFF" + strings.ReplaceAll(cards("000100", "", entries...), "\n", "\r\n") + "\x1a",
	"free":             "01 REC.\n05 A PIC X(3). *> a note\n05 B PIC S9(5)V99 COMP-3.",
	"indented by four": "01 R.\n    05 A PIC X(3).\n    05 B PIC S9(5)V99 COMP-3.",
	"one line":         "1 rec. 2 a picture is xxx, value 'a. b'. 2 b pic s9(5)v99; usage is computational-3",
	"tabs":             "\t01\tREC.\n\t\t05\tA\tPIC X(3).\n\t\t05\tB\t\t\t\t\t\tPIC S9(5)V99\tCOMP-3.\n",
	"past column 72":   "000100 05 A PIC X(3).\n000200 05 B PIC S9(5)V99" + strings.Repeat(" ", 50) + "COMP-3\n000300 VALUE 0.",
	"no 01":            cards("", "", entries[2:]...),
	"only 77":          "77 A PIC X(3).\n77 B PIC S9(5)V99 COMP-3.",
	"77 beside 01":     "77 N PIC 9.\n01 R. 05 A PIC X(3). 05 B PIC S9(5)V99 COMP-3.",
	"spaced pictures":  "05 A PIC X (3). 05 B PIC S9 (5) V99 PACKED-DECIMAL.",
	"continued": cards("000100", "00000100", "     05 A PIC X(3) VALUE 'ONE. *> TWO", "-        ' THREE'.",
		"D    05 DEBUG PIC X.", "/", "     EJECT", "     05 B PIC S9(5)V99 COM", "-        P-3."),
	"conditions": "05 A PIC X(3). 88 OK VALUES ARE 'A','B' 'C' THRU \"D\" X'FF' SPACES. 88 NO VALUE'N' FALSE 'Y'." +
		" 05 B PIC S9(5)V99 COMP-3 VALUE -1.5. 88 LOW VALUE -1 THROUGH +.5.",
	"DCLGEN":                  "EXEC SQL DECLARE T TABLE\n( A CHAR(3), B DECIMAL(7, 2) )\nEND-EXEC.\n01 T. 10 A PIC X(3). 10 B PIC S9(5)V9(2) USAGE COMP-3.",
	"constant":                "78 MOST VALUE 3.\n01 R. 05 A PIC X(3). 05 B PIC S9(5)V99 COMP-3.",
	"picture on its own line": cards("000100", "", "     05 A PIC", "*****9", "         **9.", "     05 B PICTURE IS", "     *** note", "         $$$9."),
	"FD":                      "FILE SECTION.\nFD IN-FILE RECORDING MODE F.\n01 R. 05 A PIC X(3). 05 B PIC S9(5)V99 COMP-3.",
}

func TestSourceFormsGiveTheSameLayout(t *testing.T) {
	for name, text := range sourceForms {
		t.Run(name, func(t *testing.T) { checkOutline(t, "a.cpy", text, "A@0+3 B@3+4") })
	}
}

func TestOffsets(t *testing.T) {
	for text, want := range map[string]string{
		"05 A PIC X(2). 05 B REDEFINES A PIC X(5). 05 C REDEFINES B PIC X. 05 D PIC X.":             "A@0+2 B@0+5 C@0+1 D@5+1",
		"05 A. 10 B PIC X(4). 10 C REDEFINES B. 15 D PIC X. 15 E REDEFINES D PIC 9. 05 F PIC X.":    "A@0+4 B@0+4 C@0+1 D@0+1 E@0+1 F@4+1",
		"05 A OCCURS 2 INDEXED BY I, J. 10 B PIC X. 10 C PIC 99 OCCURS 3 TIMES. 05 D PIC X.":        "A@0+14 B@0+1 C@1+6 D@14+1",
		"05 A COMP-3. 10 B PIC S9(7)PPPV. 10 C. 15 D PIC 9(4). 10 E PIC 9(4) COMP.":                 "A@0+9 B@0+4 C@4+3 D@4+3 E@7+2",
		"05 A SIGN LEADING SEPARATE. 10 B PIC S99. 10 C PIC 99. 10 D PIC S99 SIGN TRAILING.":        "A@0+7 B@0+3 C@3+2 D@5+2",
		"05 A PIC X. 05 B PIC 9 COMP SYNC. 05 C PIC 9(18) COMP SYNC. 05 D COMP-2 SYNC.":             "A@0+1 B@2+2 C@4+8 D@16+8",
		"05 A PIC X. 05 T OCCURS 2. 10 B PIC X. 10 C PIC 9(5) COMP SYNC. 10 D PIC XX. 05 E PIC X.":  "A@0+1 T@1+24 B@1+1 C@4+4 D@8+2 E@25+1",
		"05 A PIC 1 BIT. 05 B PIC 1(9) USAGE BIT. 05 C PIC X. 05 D PIC 1(3) BIT OCCURS 3.":          "A@0+1 B@0+2 C@2+1 D@3+2",
		"05 A PIC N(2). 05 B PIC G(3) DISPLAY-1. 05 C PIC $$,$$9.99CR. 05 D PIC XXBXX. 05 E INDEX.": "A@0+4 B@4+6 C@10+11 D@21+5 E@26+4",
		"05 A PIC 9(7) COMP-X. 05 B PIC X(3) COMP-X. 05 C PIC 9(4) COMP-6. 05 D PIC 9(38) COMP.":    "A@0+3 B@3+3 C@6+2 D@8+16",
		"05 VALUE PIC X. 05 SIGN PIC X. 05 INDEX PIC 9. 05 DATE PIC X. 05 COPY PIC X. 05 PIC X.":    "VALUE@0+1 SIGN@1+1 INDEX@2+1 DATE@3+1 COPY@4+1 FILLER@5+1",
		"05 A COMP-3. 10 B PIC XX. 10 C PIC 999.":                                                   "A@0+4 B@0+2 C@2+2",
		"05 A. 10 B PIC X. 07 C PIC X. 03 1ST_D PIC X.":                                             "A@0+2 B@0+1 C@1+1 1ST_D@2+1",
		"01 A. 05 B PIC X. 01 C REDEFINES A. 05 D PIC XX.":                                          "B@0+1 D@0+2",
		"05 A REDEFINES OUTSIDE PIC X. 05 B REDEFINES OUTSIDE PIC XX.":                              "A@0+1 B@0+2",
	} {
		checkOutline(t, "a.cpy", text, want)
	}
}

func TestRenames(t *testing.T) {
	book, err := copybook.Parse("a.cpy", "01 R. 05 A PIC X. 05 B PIC XX. 05 C PIC XXX. 66 BC RENAMES B OF R THRU C.", copybook.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if it := book.Records[0].Renames[0]; it.Offset != 1 || it.Size != 5 || book.Size() != 6 {
		t.Errorf("BC is %d+%d in a record of %d", it.Offset, it.Size, book.Size())
	}
}

func TestCopy(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"addr.CPY":  cards("000100", "ADDR0001", "     10 :P:-TOWN PIC X(:N:).", "     COPY ZIP."),
		"ZIP":       "10 OLD-ZIP PIC 9(5).",
		"loop.cpy":  "COPY LOOP2.",
		"loop2.cpy": "COPY LOOP.",
		"bad.cpy":   "\n10 A PIC Q.",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "main.cpy")
	for text, want := range map[string]string{
		"05 H. COPY ADDR REPLACING ==:P:== BY ==HOME== ==:N:== BY ==7==. 05 Z PIC X.": "H@0+12 HOME-TOWN@0+7 OLD-ZIP@7+5 Z@12+1",
		"COPY 'zip' REPLACING LEADING ==OLD== BY ==NEW==.":                            "NEW-ZIP@0+5",
		"COPY ZIP REPLACING TRAILING ==-ZIP== BY ====.":                               "OLD@0+5",
		"COPY ZIP REPLACING OLD-ZIP BY CODE OLD BY NO.":                               "CODE@0+5",
		"COPY ZIP OF LIB REPLACING ==PIC 9(5).== BY ==PIC 9(5) COMP-3.==.":            "OLD-ZIP@0+3",
		"REPLACE ==:N:== BY ==4==. 05 A PIC X(:N:). REPLACE OFF.":                     "A@0+4",
		"EXEC SQL INCLUDE ZIP END-EXEC.":                                              "OLD-ZIP@0+5",
	} {
		checkOutline(t, path, text, want)
	}
	outside := "../" + filepath.Base(dir) + "/ZIP"
	for text, want := range map[string]string{
		"COPY LOOP.": "loop2.cpy:1:6: member LOOP copies itself", "COPY BAD.": "bad.cpy:2:10: picture Q",
		"COPY GONE.": "main.cpy:1:6: member GONE is not in", "COPY '" + outside + "'.": "is not in",
	} {
		if _, err := copybook.Parse(path, text, copybook.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
	if _, err := copybook.Parse("main.cpy", "COPY ZIP.", copybook.Options{Paths: []string{dir}}); err != nil {
		t.Error(err)
	}
}

var mistakes = map[string]string{
	"":                                       "1:1: there are no data items",
	"05 A PIC X\n05 B PIC X.":                "2:1: a period is missing",
	"05 A PIC X(0).":                         "1:10: picture X(0) of A: a repeat count",
	"05 A PIC 9(39).":                        "1:10: picture 9(39) of A: it has 39 digits, and the limit is 38",
	"05 A PIC 9V9V9.":                        "1:10: picture 9V9V9 of A: it has more than one decimal point",
	"05 A PIC 9P9.":                          "1:10: picture 9P9 of A: it needs a digit, and any P",
	"05 A PIC Z.ZZ9,99.":                     "--decimal-comma",
	"05 A PIC X COMP-3.":                     "text can't have the usage COMP-3",
	"05 A PIC 9 COMP-7.":                     `1:12: expected a clause such as PIC, USAGE or OCCURS, or a period, found "COMP-7"`,
	"05 A PIC 9 COMP COMP-3.":                "1:17: COMP-3 repeats or contradicts",
	"05 A PIC X VALUE 'B.\n05 C PIC X.":      "1:18: this literal has no closing quote",
	"       05 A PIC X.\n*NEW*  05 B PIC X.": "2:1: this line is a comment in free format, and an entry in fixed",
	"05 A PIC +9(7),99.":                     "it may be the decimal point",
	"05 A PIC X(3)..":                        "two periods",
	"\xF0\xF5\x40\xC1\x4B":                   "1:1: expected a level number (01 to 49, 66, 77 or 88), found bytes that are not UTF-8",
	"05 A.":                                  "1:4: A has neither a picture nor items",
	"05 A PIC X. 10 B PIC X.":                "1:16: B is below A",
	"55 A PIC X.":                            "1:1: expected a level number",
	"05 A PIC X OCCURS 3 TO 2.":              "1:19: a table can't have from 3 to 2",
	"05 A PIC X OCCURS 3 DEPENDING N.":       "1:31: A depends on N, but the copybook has no item named N",
	"05 A OCCURS 9999. 10 B PIC X(9999).":    "1:4: A ends at byte 99980001",
	"05 A PIC X. 05 B PIC X. 05 C REDEFINES A PIC X.":                       "1:40: C redefines A, which is not the item just before",
	"05 N PIC X. 05 A PIC X OCCURS 3 DEPENDING ON N.":                       "which is not a whole number",
	"05 A OCCURS 3 DEPENDING ON N. 10 N PIC 9.":                             "which has a value for each entry of A",
	cards("000100", "00000100", entries[0], "     05 A PIK X.", entries[2]): `2:17: expected a clause`,
}

func TestMistakesGiveLineAndColumn(t *testing.T) {
	for text, want := range mistakes {
		if _, err := copybook.Parse("a.cpy", text, copybook.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range sourceForms {
		f.Add(text)
	}
	for text := range mistakes {
		f.Add(text)
	}
	f.Add("REPLACE LEADING ==A== BY ==== ==:N:== BY ==4==. 01 R SYNC. 05 AB PIC 9(:N:) COMP. 05 C PIC 1 BIT. 66 D RENAMES B THRU C.")
	path := filepath.Join(f.TempDir(), "a.cpy")
	f.Fuzz(func(t *testing.T, text string) {
		book, err := copybook.Parse(path, text, copybook.Options{})
		if err != nil {
			if e, ok := errors.AsType[*copybook.Error](err); !ok || e.Pos.Line < 1 || e.Pos.Column < 1 {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		for _, record := range book.Records {
			for it := range record.All() {
				if p := it.Parent; it.Size < 1 || p != nil && (it.Offset < p.Offset || it.Offset+it.Span() > p.Offset+p.Size) {
					t.Fatalf("%s is empty or outside its group: %s", it, outline(book))
				}
			}
		}
	})
}

func ExampleParse() {
	book, _ := copybook.Parse("account.cpy", `
       01  ACCOUNT.
           05  HOLDER   PIC X(20).
           05  BALANCE  PIC S9(9)V99 COMP-3.`, copybook.Options{})
	balance, _ := book.Find("balance", nil)
	fmt.Println(balance.Path(), balance.Kind, balance.Offset, balance.Size, balance.Scale)
	// Output: ACCOUNT.BALANCE packed 20 6 2
}
