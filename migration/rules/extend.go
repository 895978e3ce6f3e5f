package rules

import (
	"fmt"
	"slices"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/target"
)

// Extend is Map for a package of which some records may be settled: their rows are in the target. It adds only the
// rows that the other records bring, and refuses a package in which those would change a row that is written.
func (s *Session) Extend(records []pack.Raw, load *target.Load) ([]audit.Fault, error) {
	isNew := func(r pack.Raw) bool { return r.Mark&pack.Settled == 0 }
	if !slices.ContainsFunc(records, func(r pack.Raw) bool { return !isNew(r) }) {
		return s.Map(records, load)
	}
	before, after := target.NewLoad(s.Tables), target.NewLoad(s.Tables)
	faults, err := s.Map(slices.DeleteFunc(slices.Clone(records), isNew), before)
	if err != nil {
		return nil, err
	} else if len(faults) > 0 || s.IDs.fresh {
		return changes("the rules no longer map the written package as they did"), nil
	}
	var were []audit.Status
	for _, r := range s.inPackage() {
		were = append(were, s.Fates[r.fate].Status)
	}
	if faults, err = s.Map(records, after); len(faults) > 0 || err != nil {
		return faults, err
	}
	for _, r := range s.inPackage() {
		if isNew(r.Raw) {
			continue
		}
		if s.Fates[r.fate].Status != were[0] {
			return changes(fmt.Sprintf("%s#%d would no longer count as %s", r.Source.Name, r.Number, were[0])), nil
		}
		were = were[1:]
	}
	for i := range load.Rows {
		if lost := addDifference(&load.Rows[i], before.Rows[i], after.Rows[i]); lost != "" {
			return changes("this row of " + s.Tables[i].Name + " would change: " + lost), nil
		}
	}
	return nil, nil
}

func changes(message string) []audit.Fault {
	return []audit.Fault{{Stage: audit.Rules, Cause: "it joins a package that is written, and would change it", Message: message}}
}

// addDifference adds the rows that only after has, and returns one that only before has, if there is any.
func addDifference(to *target.Rows, before, after target.Rows) (lost string) {
	text := func(row []target.Value) string { return string(to.Table.AppendJSON(nil, row)) }
	written := map[string]int{}
	for row := range before.All() {
		written[text(row)]++
	}
	for row := range after.All() {
		if written[text(row)]--; written[text(row)] < 0 {
			to.Cells = append(to.Cells, row...)
		}
	}
	for row := range before.All() {
		if written[text(row)] > 0 {
			return text(row)
		}
	}
	return ""
}
