package migration_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/examples/migration/firm"
)

// reference is the example's migration done plainly: from the generator's true values, in memory, with no files, plan
// or expressions. With defects, every group of persons that has one is left out whole.
type reference struct {
	firm     firm.Firm
	rows     map[string][]string
	rejected int64
	useCases map[string]int64
}

var firmColumns = map[string][]string{
	"persons":      {"id", "kind", "name", "first_name", "title", "born", "founded", "legal_form", "spouse_id"},
	"relations":    {"person_id", "kind", "related_id"},
	"addresses":    {"person_id", "number", "street", "postal_code", "city"},
	"bank_details": {"person_id", "iban", "mandate"},
	"accounts":     {"id", "holder_id", "joint_holder_id", "product", "opened", "CAST(round(balance * 100) AS bigint)"},
	"postings":     {"account_id", "number", "booked", "CAST(round(amount * 100) AS bigint)", "purpose"},
}

func newReference(f firm.Firm) *reference {
	r := &reference{firm: f, rows: map[string][]string{}, useCases: map[string]int64{}}
	for _, group := range r.groups() {
		if slices.ContainsFunc(group, func(id int64) bool { return f.Defect(id) != firm.Sound && f.Defect(id) != firm.OrphanedAddress }) {
			r.rejected++
			group = slices.DeleteFunc(group, func(id int64) bool { return f.Defect(id) != firm.OrphanedAddress })
			r.rejected += int64(len(group))
			continue
		}
		for _, id := range group {
			r.person(f.Person(id))
		}
	}
	for _, rows := range r.rows {
		slices.Sort(rows)
	}
	return r
}

func (r *reference) groups() (groups [][]int64) {
	known := map[int64][]int64{}
	for id := int64(1); id <= r.firm.Size(); id++ {
		p := r.firm.Person(id)
		for _, other := range slices.Concat([]int64{p.Spouse, p.FormerFirm}, p.FormerSpouses, p.Guardians, p.Predecessors) {
			if other != 0 {
				known[id], known[other] = append(known[id], other), append(known[other], id)
			}
		}
	}
	seen := map[int64]bool{}
	for id := int64(1); id <= r.firm.Size(); id++ {
		var group []int64
		for next := []int64{id}; len(next) > 0; next = next[1:] {
			if !seen[next[0]] {
				seen[next[0]], group, next = true, append(group, next[0]), append(next, known[next[0]]...)
			}
		}
		groups = append(groups, group)
	}
	return groups
}

// null stands for a missing value, as a zero date does.
const null = "∅"

func (r *reference) add(table string, cells ...any) {
	var texts []string
	for _, cell := range cells {
		if date, ok := cell.(time.Time); ok && date.IsZero() {
			cell = null
		} else if ok {
			cell = date.Format(time.DateOnly)
		}
		texts = append(texts, fmt.Sprint(cell))
	}
	r.rows[table] = append(r.rows[table], strings.Join(texts, "|"))
}

func idOrNull(id int64) any {
	if id == 0 {
		return null
	}
	return id
}

func (r *reference) person(p firm.Person) {
	if p.TestData {
		return
	}
	fromLarger := slices.ContainsFunc(p.Predecessors, func(id int64) bool { return r.firm.Person(id).MostMembers > 1 })
	useCase := "human"
	switch {
	case !p.Company:
		r.add("persons", p.ID, "natural", p.Name, p.FirstName, []string{null, "Dr.", "Prof."}[p.Title], p.Born, null, null, idOrNull(p.Spouse))
	case p.MostMembers == 1 && !fromLarger && p.Founded.After(time.Date(2005, 1, 1, 0, 0, 0, 0, time.UTC)):
		useCase = "oneMemberCompany"
		r.add("persons", p.ID, "natural", p.Name, null, null, null, null, null, null)
	default:
		useCase = "company"
		form := map[string]string{"GP": "general partnership", "LP": "limited partnership", "LC": "limited company"}[p.LegalForm]
		r.add("persons", p.ID, "legal", p.Name, null, null, null, p.Founded, form, null)
	}
	if old := r.firm.Person(max(p.FormerFirm, 1)); p.StillTrades && old.MostMembers > 1 && old.LegalForm != "LC" {
		useCase = "formerCoOwner"
		form := map[string]string{"GP": "sole trader", "LP": "registered merchant"}[old.LegalForm]
		r.add("persons", p.ID+1e9, "legal", p.FirstName+" "+p.Name, null, null, null, null, form, null)
		r.add("relations", p.ID+1e9, "owner", p.ID)
		r.add("relations", p.ID+1e9, "predecessor", old.ID)
	}
	r.useCases[useCase]++
	for kind, ids := range map[string][]int64{"former spouse": p.FormerSpouses, "guardian": p.Guardians, "predecessor": p.Predecessors} {
		for _, id := range ids {
			r.add("relations", p.ID, kind, id)
		}
	}
	r.belongings(p.ID, useCase == "formerCoOwner")
}

func (r *reference) belongings(id int64, split bool) {
	for n := int64(1); n <= firm.MostAddresses; n++ {
		if a, ok := r.firm.Address(id, n); ok && n == 1 && r.firm.Defect(id) == firm.OrphanedAddress {
			r.rejected++
		} else if ok {
			r.add("addresses", id, n, a.Street, fmt.Sprintf("%05d", a.PostalCode), a.City)
		}
	}
	if b, ok := r.firm.Bank(id); ok {
		r.add("bank_details", id, b.IBAN, b.Mandate)
	}
	for n := int64(1); n <= firm.MostAccounts; n++ {
		a, ok := r.firm.Account(id, n)
		if !split {
			a.BusinessShare = 0
		}
		private := func(cents int64) int64 { // to the nearest cent, and a half goes to the private side
			size := (max(cents, -cents)*(100-a.BusinessShare) + 50) / 100
			if cents < 0 {
				return -size
			}
			return size
		}
		if ok && a.BusinessShare < 100 {
			r.account(a, a.ID, id, private)
		}
		if ok && a.BusinessShare > 0 {
			r.account(a, a.ID+50, id+1e9, func(cents int64) int64 { return cents - private(cents) })
		}
	}
}

func (r *reference) account(a firm.Account, id, holder int64, share func(int64) int64) {
	product := map[string]string{"C": "current", "S": "savings", "L": "loan"}[a.Product]
	r.add("accounts", id, holder, idOrNull(a.JointHolder), product, a.Opened, share(a.Balance))
	for i, p := range a.Postings {
		r.add("postings", id, i+1, p.Booked, share(p.Amount), p.Purpose)
	}
}

func (s *site) equals(r *reference) {
	s.t.Helper()
	for table, columns := range firmColumns {
		same(s.t, table, s.rows(table, columns...), r.rows[table])
	}
}
