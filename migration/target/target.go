// Package target is what a migration writes to. Its subpackages write to SQLite, PostgreSQL and JSON lines; implement
// [Target] for any other.
package target

import (
	"context"
	"errors"

	"github.com/segno-flow/segno/migration/amount"
)

// Target takes rows in batches, each exactly once. It must be safe for concurrent use.
type Target interface {
	// Describe returns a table, or nil if there is none of that name. It changes nothing.
	Describe(ctx context.Context, table string) (*Table, error)
	// Ledger lists the batches that were committed under a plan's name. It changes nothing.
	Ledger(ctx context.Context, plan string) ([]Entry, error)
	// Measure reads back how many rows a table has, and the exact sums of some of its columns.
	Measure(ctx context.Context, table string, columns []Summed) (Measure, error)

	// Prepare makes the ledger if there is none.
	Prepare(ctx context.Context) error
	// Reserve returns n new ids for a table, which is described with a key of one column.
	Reserve(ctx context.Context, table *Table, n int) ([]int64, error)
	// Begin starts a batch, whose entry in the ledger commits with its rows. If the ledger has one with the same Plan
	// and Batch, then Begin or Commit fails with [ErrWritten].
	Begin(ctx context.Context, entry Entry) (Batch, error)

	Close() error
}

// Scripted is a Target that can make its tables from a script of SQL.
type Scripted interface {
	Run(ctx context.Context, script string) error
}

// Batch is a transaction.
type Batch interface {
	// Write does all or nothing, and checks every constraint. If the rows are at fault it returns a [*Refusal], and
	// the batch goes on. It must not keep the rows.
	Write(ctx context.Context, change Change) error
	Commit(ctx context.Context) error
	// Close undoes the batch, unless it was committed.
	Close()
}

// ErrWritten says that another attempt has committed a batch.
var ErrWritten = errors.New("the batch has been written already")

// Refusal is a target's objection to some rows.
type Refusal struct {
	// Rule is the same for all refusals of one kind, such as a constraint's name. Message is the target's own.
	Rule, Message string
}

func (r *Refusal) Error() string { return r.Message }

// KeyInUse refuses an update, given as one of its rows, that would reach a row which was there before the change.
func KeyInUse(update *Table, row []Value) *Refusal {
	key := len(row) - len(update.Key)
	rule := update.Name + ": the key is in use"
	return &Refusal{Rule: rule, Message: rule + ": " + string((&Table{Columns: update.Columns[key:]}).AppendJSON(nil, row[key:]))}
}

// CycleOpen refuses an update that missed its row.
func CycleOpen(update *Table) *Refusal {
	rule := update.Name + ": a cycle can't be closed"
	return &Refusal{Rule: rule, Message: rule + ": the update of " + update.Columns[0].Name + " reached no row, as when a trigger skips it or gives it another key"}
}

// Entry is a line of the ledger.
type Entry struct {
	Plan  string `json:"plan"`
	Batch string `json:"batch"`
	// Migration tells work databases apart, and Attempt the tries at a batch.
	Migration string `json:"migration"`
	Attempt   string `json:"attempt"`
}

// Change is the rows of some whole packages.
type Change struct {
	// Inserts are in an order that suits the tables' references.
	Inserts []Rows
	// Updates close cycles among the inserted rows. Their columns are those to set, and then the table's key. Each
	// must reach the row that was inserted and no other, though a trigger may have skipped that or changed its key.
	Updates []Rows
	// Unordered says that some references can only be checked once all rows are in.
	Unordered bool
}

// Summed is a column to add up. Its values are expected, but not required, to have at most Scale decimal places.
type Summed struct {
	Column string
	Scale  int
}

// Measure is what a table holds.
type Measure struct {
	Rows int64
	Sums []amount.Sum
}

// Table describes a table. In [Rows], it has only the columns that are written.
type Table struct {
	Name    string
	Columns []Column
	// Schemaless says that any column can be written.
	Schemaless bool
	// Key has the columns of the primary key.
	Key        []string
	References []Reference
}

// Column describes a column, so that a value which it would round or cut is refused.
type Column struct {
	Name string
	Type Type
	// Length is the most characters of a text, Digits the most significant digits of a number, and 0 any number of them.
	Length, Digits int
	// Precision, unless it is 0, is the digits in all of a decimal, or of a timestamp's seconds. Scale follow the point.
	Precision, Scale int
	// Converts says that a column of any type stores a text as a number if it looks like one.
	Converts bool
	// Zoneless says that a column of timestamps drops a time's offset.
	Zoneless bool
	// Required refuses null. Filled says that the target has a value for a row that leaves the column out.
	Required, Filled bool
}

// Type is what a column takes.
type Type uint8

// The types of column.
const (
	AnyType Type = iota
	TextType
	IntegerType
	DecimalType
	DateType
	TimestampType
	BooleanType
)

// Reference is a foreign key, from Columns to the Keys of a Table.
type Reference struct {
	Columns []string
	Table   string
	Keys    []string
	// Deferrable says that the check can wait until all rows are in.
	Deferrable bool
}
