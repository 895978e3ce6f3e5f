package firm

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/migration/plan"
)

// Write fills a folder with the example's plan, schema and copybooks, the four data files, and corrections.yaml,
// which mends every defect.
func (f Firm) Write(folder string, example fs.FS) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, name := range []string{"plan.yaml", "schema.sql", "person.cpy", "address.cpy", "bank.cpy", "account.cpy"} {
		text, err := fs.ReadFile(example, name)
		if err := cmp.Or(err, os.WriteFile(filepath.Join(folder, name), text, 0o644)); err != nil {
			return err
		}
	}
	p, err := plan.Load(filepath.Join(folder, "plan.yaml"), "")
	if err != nil {
		return err
	}
	files := []*file{
		{slots: 2, fill: f.fillPerson}, {slots: MostAddresses, fill: f.fillAddress}, {slots: 1, fill: f.fillBank}, {slots: MostAccounts, fill: f.fillAccount},
	}
	var group errgroup.Group
	for i, out := range files {
		group.Go(func() error { return out.write(p.Sources[i], f.Size()) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	corrections := "# For segno migrate retry --corrections\n"
	for _, out := range files {
		corrections += out.corrections.String()
	}
	return os.WriteFile(filepath.Join(folder, "corrections.yaml"), []byte(corrections), 0o644)
}

// file writes the records of a source, for which each person has some slots.
type file struct {
	slots int64
	fill  func(out *file, id, slot int64) (filled bool)

	source      *plan.Source
	builder     *mainframe.Builder
	fields      map[string]*mainframe.Field
	garbled     *mainframe.Field
	written     int64
	corrections strings.Builder
	err         error
}

func (out *file) write(s *plan.Source, persons int64) error {
	out.source, out.builder, out.fields = s, s.Layout.NewBuilder(), map[string]*mainframe.Field{}
	for field := range plan.Fields(s.Layout.Root()) {
		out.fields[field.Name] = field
	}
	created, err := os.Create(s.Files[0])
	if err != nil {
		return err
	}
	defer created.Close()
	records, err := dataset.NewWriter(created, s.Options.Framing.Format, "", 0)
	var record []byte
	size := persons * out.slots
	for i, at, stride := int64(0), int64(0), strideFor(size); i < size && cmp.Or(err, out.err) == nil; i++ {
		at = (at + stride) % size
		out.builder.Reset()
		if out.garbled = nil; !out.fill(out, at/out.slots+1, at%out.slots+1) {
			continue
		}
		if record, err = out.builder.Append(record[:0]); err == nil {
			if out.garbled != nil {
				record[out.garbled.Item.Offset] = 0xEE
			}
			err = records.WriteRecord(record)
		}
		out.written++
	}
	if err = cmp.Or(err, out.err); err != nil {
		return err
	}
	return cmp.Or(records.Flush(), created.Close())
}

// strideFor returns a step that comes to each of so many slots once, and scatters them evenly.
func strideFor(size int64) int64 {
	stride := size*618/1000 + 1
	for size > 1 && new(big.Int).GCD(nil, nil, big.NewInt(stride), big.NewInt(size)).Int64() != 1 {
		stride++
	}
	return stride
}

func (out *file) text(field, value string, index ...int) {
	out.err = cmp.Or(out.err, out.builder.Set(out.fields[field], value, index...))
}

// number takes an amount in cents.
func (out *file) number(field string, value int64, index ...int) {
	f := out.fields[field]
	out.err = cmp.Or(out.err, out.builder.SetDecimal(f, mainframe.NewDecimal(value, f.Item.Scale), index...))
}

// ids fills a table of two with zeros.
func (out *file) ids(field string, ids []int64) {
	for i, id := range append(ids, 0, 0)[:2] {
		out.number(field, id, i)
	}
}

// correct notes the true value of a field of the record being written.
func (out *file) correct(field string, value any) {
	fmt.Fprintf(&out.corrections, "- {record: \"%s#%d\", set: {%s: \"%v\"}, reason: as on the paper file}\n", out.source.Name, out.written+1, field, value)
}

func digitsOf(t time.Time) int64 { return int64(t.Year()*10000 + int(t.Month())*100 + t.Day()) }

func flag(set bool, letter string) string {
	if set {
		return letter
	}
	return ""
}

// fillPerson uses the second slot for a duplicate.
func (f Firm) fillPerson(out *file, id, slot int64) bool {
	defect := f.Defect(id)
	if slot == 2 && defect != Duplicate {
		return false
	} else if slot == 2 {
		fmt.Fprintf(&out.corrections, "- {record: \"person#%d\", leaveOut: true, reason: entered twice}\n", out.written+1)
	}
	p := f.Person(id)
	out.number("PERSON-ID", id)
	out.text("NAME", p.Name)
	out.text("RECORD-STATUS", flag(p.TestData, "T"))
	if p.Company {
		out.text("PERSON-TYPE", "C")
		out.text("LEGAL-FORM", p.LegalForm)
		out.number("FOUNDED", digitsOf(p.Founded))
		out.number("MOST-MEMBERS", p.MostMembers)
		out.ids("PREDECESSOR-ID", p.Predecessors)
		return true
	}
	kind, born := "N", digitsOf(p.Born)%1e6
	switch defect {
	case ImpossibleBirth:
		out.correct("BIRTH_DATE", born)
		born = born/1e4*1e4 + 1301
	case UnknownTitle:
		out.correct("TITLE_CODE", p.Title)
		p.Title = 7
	case UnknownType:
		out.correct("PERSON_TYPE", kind)
		kind = "E"
	}
	out.text("PERSON-TYPE", kind)
	out.text("FIRST-NAME", p.FirstName)
	out.number("TITLE-CODE", p.Title)
	out.number("BIRTH-DATE", born)
	out.text("CIVIL-STATUS", flag(p.Spouse != 0, "M")+flag(p.Minor, "K"))
	out.number("SPOUSE-ID", p.Spouse)
	out.ids("FORMER-SPOUSE-ID", p.FormerSpouses)
	out.ids("GUARDIAN-ID", p.Guardians)
	out.number("FORMER-FIRM-ID", p.FormerFirm)
	out.text("TRADE-FLAG", flag(p.StillTrades, "Y"))
	return true
}

func (f Firm) fillAddress(out *file, id, slot int64) bool {
	a, exists := f.Address(id, slot)
	if !exists {
		return false
	}
	if slot == 1 && f.Defect(id) == OrphanedAddress {
		out.correct("PERSON_ID", id)
		a.Person += 900_000_000
	}
	out.number("PERSON-ID", a.Person)
	out.number("ADDRESS-NO", a.Number)
	out.text("STREET", a.Street)
	out.number("POSTAL-CODE", a.PostalCode)
	out.text("CITY", a.City)
	return true
}

func (f Firm) fillBank(out *file, id, _ int64) bool {
	b, exists := f.Bank(id)
	if !exists {
		return false
	}
	if f.Defect(id) == ShortIBAN {
		out.correct("IBAN", b.IBAN)
		b.IBAN = b.IBAN[:20]
	}
	out.number("PERSON-ID", id)
	out.text("IBAN", b.IBAN)
	if out.number("MANDATE-DATE", 0); !b.Mandate.IsZero() {
		out.number("MANDATE-DATE", int64(b.Mandate.Year()*1000+b.Mandate.YearDay()))
	}
	return true
}

func (f Firm) fillAccount(out *file, id, slot int64) bool {
	a, exists := f.Account(id, slot)
	if !exists {
		return false
	}
	if slot == 1 && f.Defect(id) == GarbledBalance {
		out.correct("BALANCE", mainframe.NewDecimal(a.Balance, 2))
		out.garbled = out.fields["BALANCE"]
	}
	out.number("ACCOUNT-ID", a.ID)
	out.number("HOLDER-ID", a.Holder)
	out.number("JOINT-HOLDER-ID", a.JointHolder)
	out.text("PRODUCT-CODE", a.Product)
	out.number("OPENED", digitsOf(a.Opened))
	out.number("BALANCE", a.Balance)
	out.number("BUSINESS-SHARE", a.BusinessShare)
	out.number("POSTING-COUNT", int64(len(a.Postings)))
	for i, p := range a.Postings {
		out.number("POSTING-NO", int64(i+1), i)
		out.number("BOOKED", digitsOf(p.Booked)%1e6, i)
		out.number("AMOUNT", p.Amount, i)
		out.text("PURPOSE", p.Purpose, i)
	}
	return true
}
