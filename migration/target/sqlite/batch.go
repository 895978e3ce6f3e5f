package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/segno-flow/segno/migration/internal/database"
	"github.com/segno-flow/segno/migration/target"
)

const maxArguments = 32766

// statementSizes are in rows. Each statement has a cost of its own, and each size is prepared once.
var statementSizes = []int{256, 64, 16, 4, 1}

// batch holds the target's turn until it is closed.
type batch struct {
	*Target
	keys *foreignKeys
	open bool
}

// Begin implements [target.Target]. Batches take turns.
func (t *Target) Begin(ctx context.Context, e target.Entry) (target.Batch, error) {
	keys, err := t.foreignKeys(ctx)
	if err != nil {
		return nil, err
	}
	t.turn.Lock()
	b := &batch{Target: t, keys: keys, open: true}
	if t.enforcing != !keys.ourTask { // setting it has every statement prepared again
		err, t.enforcing = t.exec(ctx, fmt.Sprint("PRAGMA foreign_keys = ", !keys.ourTask)), !keys.ourTask
	}
	if err == nil {
		err = t.exec(ctx, "BEGIN IMMEDIATE")
	}
	if err == nil {
		err = t.exec(ctx, `INSERT INTO `+ledger+` (plan, batch, migration, attempt) VALUES (?, ?, ?, ?)`, e.Plan, e.Batch, e.Migration, e.Attempt)
	}
	if refusalOf(err) != nil {
		err = target.ErrWritten
	}
	if err = cmp.Or(err, ctx.Err()); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *batch) Commit(ctx context.Context) error {
	err := b.exec(ctx, "COMMIT")
	b.open = err != nil
	return err
}

func (b *batch) Close() {
	if b.open {
		_ = b.exec(context.Background(), "ROLLBACK") // an error may have ended the transaction already
	}
	b.turn.Unlock()
}

func (b *batch) Write(ctx context.Context, change target.Change) error {
	begin := "SAVEPOINT packages"
	if change.Unordered {
		begin += "; PRAGMA defer_foreign_keys = ON"
	}
	if err := cmp.Or(ctx.Err(), b.exec(ctx, begin)); err != nil {
		return err
	}
	err := b.apply(context.WithoutCancel(ctx), change)
	if err == nil {
		return b.exec(ctx, "RELEASE packages")
	}
	refusal := refusalOf(err)
	if refusal == nil {
		return err
	}
	if b.exec(ctx, "ROLLBACK TO packages; RELEASE packages") != nil {
		return fmt.Errorf("the target ended the whole transaction, as RAISE(ROLLBACK) does; have it abort only the statement: %s", refusal.Message)
	}
	return refusal
}

func (b *batch) apply(ctx context.Context, change target.Change) error {
	for _, rows := range change.Updates {
		if err := b.checkKeysAreFree(ctx, rows); err != nil {
			return err
		}
	}
	for i, rows := range slices.Concat(change.Inserts, change.Updates) {
		for _, size := range statementSizes {
			for size = min(size, maxArguments/len(rows.Table.Columns)); rows.Len() >= size; rows = rows.Slice(size, rows.Len()) {
				if err := b.send(ctx, statementKey{table: rows.Table, rows: size, updates: i >= len(change.Inserts)}, rows.Slice(0, size).Cells); err != nil {
					return err
				}
			}
		}
	}
	if b.keys.ourTask {
		return b.checkReferences(ctx, change.Inserts)
	}
	unmet, _, err := b.writer.(sqlite.DBStatus).Status(sqlite.DBStatusDeferredFKs, false)
	if unmet > 0 {
		return &target.Refusal{Rule: "FOREIGN KEY constraint failed", Message: "FOREIGN KEY constraint failed"}
	}
	return err
}

func (b *batch) checkKeysAreFree(ctx context.Context, updates target.Rows) error {
	table := updates.Table
	own, key := target.Reference{Table: table.Name, Keys: table.Key}, table.Positions(table.Key)
	for row := range updates.All() {
		if found, err := b.exists(ctx, own, row, key); err != nil {
			return err
		} else if found {
			return target.KeyInUse(table, row)
		}
	}
	return nil
}

// statementKey has a query, or else what a statement that writes is made from.
type statementKey struct {
	query   string
	table   *target.Table
	rows    int
	updates bool
}

func (b *batch) statement(key statementKey, query func() (string, error)) (driver.Stmt, error) {
	if known := b.statements[key]; known != nil {
		return known, nil
	}
	text, err := query()
	if err != nil {
		return nil, err
	}
	statement, err := b.writer.Prepare(text)
	if err == nil {
		b.statements[key] = statement
	}
	return statement, err
}

func (b *batch) send(ctx context.Context, key statementKey, cells []target.Value) error {
	statement, err := b.statement(key, func() (string, error) { return b.writing(ctx, key) })
	if err != nil {
		return err
	}
	for len(b.arguments) < len(cells) {
		b.arguments = append(b.arguments, driver.NamedValue{Ordinal: len(b.arguments) + 1})
	}
	for i := range cells {
		b.arguments[i].Value = argument(&cells[i])
	}
	result, err := statement.(driver.StmtExecContext).ExecContext(ctx, b.arguments[:len(cells)])
	if refusal := refusalOf(err); refusal != nil {
		refusal.Rule = key.table.Name + ": " + refusal.Rule
		return refusal
	} else if err != nil || !key.updates {
		return err
	}
	reached, err := result.RowsAffected()
	if err == nil && reached < int64(key.rows) {
		return target.CycleOpen(key.table)
	}
	return err
}

// argument relies on the columns' descriptions, by which a fraction has no more digits than a float keeps.
func argument(v *target.Value) driver.Value {
	switch {
	case v.Kind == target.Null:
		return nil
	case v.Kind == target.Text:
		return v.Text
	case v.Kind == target.LongNumber:
		float, _ := strconv.ParseFloat(v.Text, 64)
		return float
	case v.Scale == 0:
		return v.Int
	case v.Int > 1<<53 || v.Int < -1<<53: // which ends in zeros
		float, _ := strconv.ParseFloat(string(v.Append(nil)), 64)
		return float
	}
	return float64(v.Int) / math.Pow10(int(v.Scale))
}

func (b *batch) writing(ctx context.Context, key statementKey) (query string, err error) {
	onConflict, err := b.onConflict(ctx, key.table.Name)
	if err != nil {
		return "", err
	}
	var names []string
	for _, c := range key.table.Columns {
		names = append(names, database.Quote(c.Name))
	}
	table, values := database.Quote(key.table.Name), strings.Repeat(",(?"+strings.Repeat(",?", len(names)-1)+")", key.rows)[1:]
	if !key.updates {
		return fmt.Sprintf("INSERT%s INTO %s (%s) VALUES %s", onConflict, table, strings.Join(names, ", "), values), nil
	}
	set := len(names) - len(key.table.Key)
	for i := range names {
		if names[i] += fmt.Sprintf(" = given.column%d", i+1); i >= set {
			names[i] = table + "." + names[i]
		}
	}
	return fmt.Sprintf("UPDATE%s %s SET %s FROM (VALUES %s) AS given WHERE %s",
		onConflict, table, strings.Join(names[:set], ", "), values, strings.Join(names[set:], " AND ")), nil
}

var wrapping = regexp.MustCompile(`^constraint failed: | \(\d+\)$`)

func refusalOf(err error) *target.Refusal {
	if refusal, ok := errors.AsType[*target.Refusal](err); ok {
		return refusal
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		switch failure.Code() & 0xFF {
		case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
			message := wrapping.ReplaceAllString(failure.Error(), "")
			return &target.Refusal{Rule: message, Message: message}
		}
	}
	return nil
}

// exec can't be cancelled, since an interrupt would end the transaction at a moment that is not known.
func (t *Target) exec(ctx context.Context, query string, texts ...string) error {
	_, err := t.writer.(driver.ExecerContext).ExecContext(context.WithoutCancel(ctx), query, numbered(texts...))
	return err
}

// text reads one text on the writer's connection.
func (t *Target) text(ctx context.Context, query, argument string) (string, error) {
	rows, err := t.writer.(driver.QueryerContext).QueryContext(ctx, query, numbered(argument))
	if err != nil {
		return "", err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	err = rows.Next(row)
	return fmt.Sprint(row[0]), err
}

func numbered(texts ...string) (arguments []driver.NamedValue) {
	for i, text := range texts {
		arguments = append(arguments, driver.NamedValue{Ordinal: i + 1, Value: text})
	}
	return arguments
}
