package audit

import (
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Stage is the part of a migration that found a fault.
type Stage string

// The stages that reject packages.
const (
	Reader   Stage = "reader"
	Packager Stage = "packager"
	Rules    Stage = "rules"
	Target   Stage = "target"
)

// Fault is one reason why a package was rejected. Faults of one kind have the same Cause.
type Fault struct {
	Stage   Stage  `json:"stage"`
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Source and Record name the record at fault, if one is.
	Source string `json:"source,omitzero"`
	Record int64  `json:"record,omitzero"`
}

func (f *Fault) Error() string {
	if f.Source == "" {
		return f.Message
	}
	return fmt.Sprintf("%s#%d: %s", f.Source, f.Record, f.Message)
}

// Cause is the rejected packages whose first faults are of one kind.
type Cause struct {
	Stage    Stage  `json:"stage"`
	Cause    string `json:"cause"`
	Packages int64  `json:"packages"`
	// Example is one of the packages, and Message its fault.
	Example string `json:"example"`
	Message string `json:"message"`
}

// Status is what became of a record or a package.
type Status string

// The states of a record. A package is migrated, rejected or pending.
const (
	Pending  Status = "pending"
	Migrated Status = "migrated"
	Linked   Status = "link"
	Rejected Status = "rejected"
	LeftOut  Status = "leftOut"
	// Settled is a record whose package was written before a rejected record joined it. It counts as it did then.
	Settled Status = "settled"
)

// Fate is what became of a record, and the use case or the rule of leaveOut that decided it.
type Fate struct {
	Status Status `json:"status"`
	Rule   string `json:"rule,omitzero"`
}

// Package is a package in full: its source records and its object graph.
type Package struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Batch is the entry of the target's ledger, and Rules the fingerprint of the rules that were used.
	Batch   string   `json:"batch"`
	Rules   string   `json:"rules,omitzero"`
	Faults  []Fault  `json:"faults,omitempty"`
	Records []Record `json:"records"`
	// Rows are as far as the rules got. Note says why there are none to show.
	Rows []*Row `json:"rows"`
	Note string `json:"note,omitzero"`
}

// Record is a source record.
type Record struct {
	Source string `json:"source"`
	Number int64  `json:"record"`
	Key    string `json:"key,omitzero"`
	Fate
	// Fields is the decoded record. An invalid value is given as {"invalid": HEX}.
	Fields jsontext.Value `json:"fields"`
	Data   Hex            `json:"data"`
}

// Row is what a mapper made, with the rows that its children made.
type Row struct {
	Mapper string `json:"mapper"`
	Table  string `json:"table"`
	// UseCase is set on the rows that a use case's own mappers made.
	UseCase string `json:"useCase,omitzero"`
	// From names the record that the mapper was at, as SOURCE#NUMBER.
	From     string         `json:"from"`
	Values   jsontext.Value `json:"values"`
	Children []*Row         `json:"children,omitempty"`
}

// Hex is bytes that are written in hexadecimal.
type Hex []byte

// MarshalText implements [encoding.TextMarshaler].
func (h Hex) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%X", []byte(h)), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.AppendDecode(nil, text)
	return err
}
