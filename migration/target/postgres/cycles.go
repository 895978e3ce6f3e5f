package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
)

// checkKeysAreFree runs before the inserts, so that no update can reach a row of someone else's.
func checkKeysAreFree(ctx context.Context, conn *pgconn.PgConn, updates target.Rows) error {
	table := updates.Table
	key := len(table.Columns) - len(table.Key)
	query := fmt.Sprintf("SELECT 1 FROM %s WHERE %s", quoted(table.Name), strings.Join(equations(table.Columns[key:]), " AND "))
	reached, err := forEachRow(ctx, conn, query, updates, key)
	for i, n := range reached {
		if n > 0 {
			return target.KeyInUse(table, updates.Row(i))
		}
	}
	return err
}

func update(ctx context.Context, conn *pgconn.PgConn, updates target.Rows) error {
	table := updates.Table
	terms, key := equations(table.Columns), len(table.Columns)-len(table.Key)
	query := fmt.Sprintf("UPDATE %s SET %s WHERE %s", quoted(table.Name), strings.Join(terms[:key], ", "), strings.Join(terms[key:], " AND "))
	reached, err := forEachRow(ctx, conn, query, updates, 0)
	for _, n := range reached {
		if n == 0 {
			return target.CycleOpen(table)
		}
	}
	return err
}

func equations(columns []target.Column) (terms []string) {
	for i, c := range columns {
		terms = append(terms, fmt.Sprintf("%s = $%d", database.Quote(c.Name), i+1))
	}
	return terms
}

// forEachRow runs a statement with the cells of each row, from a column on, and returns how many rows it reached each time.
func forEachRow(ctx context.Context, conn *pgconn.PgConn, query string, rows target.Rows, from int) (reached []int64, err error) {
	all := &pgconn.Batch{}
	for row := range rows.All() {
		var arguments [][]byte
		for _, v := range row[from:] {
			arguments = append(arguments, v.Append([]byte{}))
		}
		all.ExecParams(query, arguments, nil, nil, nil)
	}
	results, err := conn.ExecBatch(ctx, all).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		reached = append(reached, result.CommandTag.RowsAffected())
	}
	return reached, nil
}
