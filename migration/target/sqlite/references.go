package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
)

// foreignKeys are those of the whole database, by the lower-case names of their tables.
//
// SQLite doesn't say which key a row breaks, and while one is broken it reads through whole tables for each further
// row. So we check the keys ourselves once a change's rows are in, which also lets cycles pass as they are. That needs
// us to know every value: where a trigger, a default or a generated column could bring another, SQLite enforces them.
type foreignKeys struct {
	of      map[string][]target.Reference
	ourTask bool
}

func (t *Target) foreignKeys(ctx context.Context) (*foreignKeys, error) {
	if known := t.keys.Load(); known != nil {
		return known, nil
	}
	keys := &foreignKeys{of: map[string][]target.Reference{}}
	err := t.each(ctx, `SELECT count(*) = 0 FROM sqlite_schema WHERE type = 'trigger'`, nil, []any{&keys.ourTask}, nil)
	if err != nil {
		return nil, err
	}
	var position int
	var table, other, from, to string
	var given bool
	err = t.each(ctx, `SELECT s.name, k.seq, k."table", k."from",
			coalesce(k."to", (SELECT name FROM pragma_table_info(k."table") WHERE pk = k.seq + 1), ''),
			NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(s.name) c
				WHERE c.name = k."from" COLLATE NOCASE AND (c.hidden OR upper(c.dflt_value) <> 'NULL'))
		FROM sqlite_schema s, pragma_foreign_key_list(s.name) k WHERE s.type = 'table' ORDER BY s.name, k.id, k.seq`,
		nil, []any{&table, &position, &other, &from, &to, &given}, func() error {
			all := keys.of[strings.ToLower(table)]
			if position == 0 {
				all = append(all, target.Reference{Table: other, Deferrable: true})
			}
			r := &all[len(all)-1]
			r.Columns, r.Keys = append(r.Columns, from), append(r.Keys, to)
			keys.of[strings.ToLower(table)], keys.ourTask = all, keys.ourTask && given
			return nil
		})
	if err == nil {
		t.keys.Store(keys)
	}
	return keys, err
}

// checkReferences looks first among the rows that came in together, and then in the database.
func (b *batch) checkReferences(ctx context.Context, inserted []target.Rows) error {
	present := map[string]map[target.Value]bool{}
	for _, rows := range inserted {
		for _, r := range b.keys.of[strings.ToLower(rows.Table.Name)] {
			columns := rows.Table.Positions(r.Columns)
			if columns == nil { // one of them is null
				continue
			}
			name := fmt.Sprintf("%q %q %d", r.Table, r.Keys, typesOf(rows.Table, columns))
			if present[name] == nil {
				present[name] = keysAmong(inserted, r, typesOf(rows.Table, columns))
			}
			if err := b.checkReference(ctx, rows, columns, r, present[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func typesOf(table *target.Table, columns []int) (types []target.Type) {
	for _, i := range columns {
		types = append(types, table.Columns[i].Type)
	}
	return types
}

// keysAmong has only the keys for which it is sure that equal cells are equal to SQLite.
func keysAmong(inserted []target.Rows, r target.Reference, types []target.Type) map[target.Value]bool {
	i := slices.IndexFunc(inserted, func(rows target.Rows) bool { return strings.EqualFold(rows.Table.Name, r.Table) })
	if i < 0 || slices.ContainsFunc(types, func(t target.Type) bool { return t != target.IntegerType && t != target.TextType }) {
		return map[target.Value]bool{}
	}
	keys, columns := make(map[target.Value]bool, inserted[i].Len()), inserted[i].Table.Positions(r.Keys)
	if slices.Equal(types, typesOf(inserted[i].Table, columns)) {
		for row := range inserted[i].All() {
			keys[target.KeyOf(row, columns)] = true
		}
	}
	return keys
}

func (b *batch) checkReference(ctx context.Context, rows target.Rows, columns []int, r target.Reference, present map[target.Value]bool) error {
	var last target.Value
	for row := range rows.All() {
		key := target.KeyOf(row, columns)
		if key.Kind == target.Null || key == last {
			continue
		}
		if last = key; present[key] {
			continue
		}
		if found, err := b.exists(ctx, r, row, columns); err != nil {
			return err
		} else if !found {
			return broken(rows.Table.Name, r, row, columns)
		}
		present[key] = true
	}
	return nil
}

func (b *batch) exists(ctx context.Context, r target.Reference, row []target.Value, columns []int) (bool, error) {
	var terms []string
	var arguments []driver.NamedValue
	for i, column := range columns {
		terms = append(terms, "parent."+database.Quote(r.Keys[i])+" = ?")
		arguments = append(arguments, driver.NamedValue{Ordinal: i + 1, Value: argument(&row[column])})
	}
	query := "SELECT 1 FROM " + database.Quote(r.Table) + " AS parent WHERE " + strings.Join(terms, " AND ")
	statement, err := b.statement(statementKey{query: query}, func() (string, error) { return query, nil })
	if err != nil {
		return false, err
	}
	found, err := statement.(driver.StmtQueryContext).QueryContext(ctx, arguments)
	if err != nil {
		return false, err
	}
	defer found.Close()
	if err = found.Next(make([]driver.Value, 1)); errors.Is(err, io.EOF) {
		return false, nil
	}
	return true, err
}

func broken(table string, r target.Reference, row []target.Value, columns []int) *target.Refusal {
	var values []string
	for _, column := range columns {
		values = append(values, string(row[column].Append(nil)))
	}
	rule := fmt.Sprintf("%s: FOREIGN KEY (%s)", table, strings.Join(r.Columns, ", "))
	return &target.Refusal{Rule: rule, Message: fmt.Sprintf("%s: %s has no row with (%s) = (%s)",
		rule, r.Table, strings.Join(r.Keys, ", "), strings.Join(values, ", "))}
}
