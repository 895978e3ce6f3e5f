package migration

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/workdb"
)

// The kinds of block in the migration database, with what their keys count. All but the first are in a round's space.
const (
	kindState    workdb.Kind = iota // the state
	kindRecords                     // source, block: records as they were read, until they are distributed
	kindKeys                        // column, block: the keys of those records
	kindRead                        // source: its intake, once it has been read to its end
	kindPackages                    // source, block: the package of each record
	kindLayout                      // the layout, once all records have their packages
	kindChunk                       // part, slice: the records of a part that came from one slice
	kindSliced                      // slice: there once it has been distributed
	kindOutcome                     // part, attempt: what an attempt is about to commit to the target
	kindReceipt                     // part: there once the target has it
	kindIDs                         // the ids of the settled packages that a retry takes in
)

// state is what a migration is. Only the controller writes it.
type state struct {
	ID        string
	Name      string
	Structure string
	Started   time.Time
	// Rounds has the first pass through all records, and then each retry.
	Rounds []round
	// Rules has each form of the plan that was run, and last the present one.
	Rules   []audit.RuleSet
	Lookups []audit.Lookup
	// Before is what the target held before the migration, and After what it held at the end of the last run.
	Target        string
	Before, After contents
	ReadBack      time.Time
}

// round is one pass through the stages.
type round struct {
	Space       int64
	Corrections []audit.Correction
	// Corrected is by how much those changed each control total.
	Corrected []amount.Sum
}

// contents has the rows of tables, and the sums of columns as TABLE.COLUMN.
type contents struct {
	Rows map[string]int64
	Sums map[string]amount.Sum
}

// randomNumber is positive.
func randomNumber() int64 {
	var bytes [8]byte
	_, _ = rand.Read(bytes[:]) // it never fails
	return int64(binary.BigEndian.Uint64(bytes[:])>>2) + 1
}

func (r round) key(kind workdb.Kind, major int, minor int64) workdb.Key {
	return workdb.Key{Space: r.Space, Kind: kind, Major: major, Minor: minor}
}

func (s *state) last() round { return s.Rounds[len(s.Rounds)-1] }

func batchName(round, part int) string { return fmt.Sprintf("%d-%06d", round, part) }

// fetch returns nil if there is no such block.
func fetch[T any](ctx context.Context, db *workdb.DB, key workdb.Key) (*T, error) {
	data, err := db.Get(ctx, key)
	if errors.Is(err, workdb.ErrNone) {
		return nil, nil
	}
	value := new(T)
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	return value, err
}

// encode is for this package's own types, which always can be.
func encode(value any) []byte {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return data
}

var stateKey = workdb.Key{Kind: kindState}
