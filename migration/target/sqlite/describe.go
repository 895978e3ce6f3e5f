package sqlite

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/migration/target"
)

// floatDigits is how many digits SQLite keeps of a number that is not whole.
const floatDigits = 15

// Describe implements [target.Target]. It holds values to the sizes that columns declare, which SQLite ignores.
func (t *Target) Describe(ctx context.Context, name string) (*target.Table, error) {
	table := &target.Table{Name: name}
	var c target.Column
	var declared string
	var inKey bool
	err := t.each(ctx, `SELECT name, upper(type), "notnull", dflt_value IS NOT NULL, pk > 0 FROM pragma_table_info(?) ORDER BY pk, cid`,
		[]any{name}, []any{&c.Name, &declared, &c.Required, &c.Filled, &inKey}, func() error {
			if inKey { // SQLite would take null, or put a number of its own in its place
				table.Key, c.Required, c.Filled = append(table.Key, c.Name), true, c.Filled || declared == "INTEGER"
			}
			table.Columns = append(table.Columns, typed(c, declared))
			return nil
		})
	if err != nil || table.Columns == nil {
		return nil, err
	}
	keys, err := t.foreignKeys(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range keys.of[strings.ToLower(name)] {
		if i := table.Position(r.Columns[0]); keys.ourTask && i >= 0 {
			table.Columns[i].Filled = false // a number that SQLite makes up for a key refers to nothing
		} else if !keys.ourTask {
			table.References = append(table.References, r)
		}
	}
	return table, nil
}

var sizes = regexp.MustCompile(`\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)`)

// typed follows SQLite's rules of affinity, and then what the names of types usually mean.
func typed(c target.Column, declared string) target.Column {
	var size, scale int
	if found := sizes.FindStringSubmatch(declared); found != nil {
		size, _ = strconv.Atoi(found[1])
		scale, _ = strconv.Atoi(found[2])
	}
	has := func(words string) bool { return regexp.MustCompile(words).MatchString(declared) }
	switch {
	case has("INT"):
		c.Type = target.IntegerType
	case has("CHAR|CLOB|TEXT"):
		c.Type, c.Length = target.TextType, size
	case has("DATETIME|TIMESTAMP"):
		c.Type = target.TimestampType
	case has("DATE"):
		c.Type = target.DateType
	case has("BOOL"):
		c.Type = target.BooleanType
	case has("DEC|NUM|MONEY"):
		c.Type, c.Precision, c.Scale, c.Digits = target.DecimalType, size, scale, floatDigits
	case has("REAL|FLOAT|DOUBLE"):
		c.Type, c.Digits = target.DecimalType, floatDigits
	default:
		c.Digits, c.Converts = floatDigits, !has("^$|BLOB|^ANY$")
	}
	return c
}

var conflictClause = regexp.MustCompile(`(?i)\bCONFLICT\b`)

// onConflict overrides a schema's ON CONFLICT, which would replace or drop rows. It does so only where it must, since
// that also overrides what the table's triggers say. It runs within a batch.
func (t *Target) onConflict(ctx context.Context, table string) (string, error) {
	definition, err := t.text(ctx, `SELECT coalesce(max(sql), '') FROM sqlite_schema WHERE type = 'table' AND name = ? COLLATE NOCASE`, table)
	if conflictClause.MatchString(definition) {
		return " OR ABORT", err
	}
	return "", err
}
