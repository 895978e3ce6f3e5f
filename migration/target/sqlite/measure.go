package sqlite

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
)

// Measure implements [target.Target].
func (t *Target) Measure(ctx context.Context, table string, columns []target.Summed) (m target.Measure, err error) {
	m.Sums = make([]amount.Sum, len(columns))
	err = t.each(ctx, `SELECT count(*) FROM `+database.Quote(table), nil, []any{&m.Rows}, nil)
	for i := 0; i < len(columns) && err == nil; i++ {
		m.Sums[i], err = t.sum(ctx, database.Quote(table), database.Quote(columns[i].Column), min(columns[i].Scale, floatDigits))
	}
	return m, err
}

// sum adds whole numbers of the smallest unit, since SQLite's own sum of fractions is inexact. That can't overflow
// for 900 million values below the limit. Any other value, such as a text, is added here. The OFFSET keeps SQLite
// from computing the units twice.
func (t *Target) sum(ctx context.Context, table, column string, scale int) (sum amount.Sum, err error) {
	units := fmt.Sprintf("round(%s * 1%s)", column, strings.Repeat("0", scale))
	plain := fmt.Sprintf("%s / 1e%d = +%s AND %[3]s BETWEEN -1e%d AND 1e%[4]d", units, scale, column, 10-scale)
	var total, others int64
	err = t.each(ctx, fmt.Sprintf(`SELECT coalesce(sum(units), 0), count(value) - count(units) FROM
		(SELECT %s AS value, CASE WHEN %s THEN CAST(%s AS INTEGER) END AS units FROM %s LIMIT -1 OFFSET 0)`, column, plain, units, table),
		nil, []any{&total, &others}, nil)
	if sum.Add(total, scale); err != nil || others == 0 {
		return sum, err
	}
	var value any
	err = t.each(ctx, fmt.Sprintf(`SELECT +%s FROM %s WHERE NOT (%s)`, column, table, plain), nil, []any{&value}, func() error {
		if float, ok := value.(float64); ok {
			value = strconv.FormatFloat(float, 'g', floatDigits, 64)
		}
		if err := sum.AddText(fmt.Sprint(value)); err != nil {
			return fmt.Errorf("adding up %s of %s: %w", column, table, err)
		}
		return nil
	})
	return sum, err
}
