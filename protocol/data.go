package protocol

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"
	"time"
)

// DataStore keeps files that are too large for payloads, by the hash of their content. Payloads carry a [DataRef]
// in their place. An embedded engine and a client both implement it.
type DataStore interface {
	// PutData stores what content gives, up to its end. It returns once that is on disk, and stores nothing if
	// content fails. The same content again gives the same reference, and mends a damaged copy.
	PutData(ctx context.Context, content io.Reader) (*DataInfo, error)
	// GetData opens a file, which the caller must close. The context covers the reading too.
	GetData(ctx context.Context, ref DataRef) (*Data, error)
}

// MaxDataSize is the most bytes that a file in the data store may have.
const MaxDataSize int64 = 64 << 30

// DataInfo describes a stored file.
type DataInfo struct {
	Ref  DataRef `json:"ref" doc:"sha256: and the 64 hexadecimal digits of the content's hash."`
	Size int64   `json:"size" doc:"In bytes."`
}

// Data is a stored file, open for reading. If it doesn't match its reference, Read fails in place of giving the last
// bytes, so trust what you have read only once you have it all.
type Data struct {
	DataInfo
	io.ReadCloser
}

// DataRef names a file by the SHA-256 of its content. In JSON it is a string: "sha256:" and 64 hexadecimal digits
// in lower case.
type DataRef [sha256.Size]byte

const dataRefPrefix = "sha256:"

// ParseDataRef reads what [DataRef.String] wrote, and no other spelling, so that a search for a reference's text
// finds each payload that holds it.
func ParseDataRef(text string) (DataRef, error) {
	var ref DataRef
	sum, _ := hex.DecodeString(strings.TrimPrefix(text, dataRefPrefix))
	copy(ref[:], sum)
	if ref.String() != text {
		return DataRef{}, Errorf(Invalid,
			"%.80q is not a data reference, which is %s and 64 hexadecimal digits in lower case", text, dataRefPrefix)
	}
	return ref, nil
}

func (r DataRef) String() string { return dataRefPrefix + hex.EncodeToString(r[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (r DataRef) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (r *DataRef) UnmarshalText(text []byte) (err error) {
	*r, err = ParseDataRef(string(text))
	return err
}

// DataBackend is where an engine keeps the files of its [DataStore], such as a bucket of the package adapter/s3.
// The engine does the hashing and checking. Several nodes may use one backend at once.
type DataBackend interface {
	// Put reads content up to io.EOF, and only then calls ref for the name to keep it under. The file appears whole
	// or not at all, replaces any of that name, and is durable when Put returns.
	Put(ctx context.Context, content io.Reader, ref func() DataRef) error
	// Get opens a file. If there is none, the error matches [io/fs.ErrNotExist].
	Get(ctx context.Context, ref DataRef) (content io.ReadCloser, size int64, err error)
	// List passes each file to each, in any order, and stops at its first error.
	List(ctx context.Context, each func(DataRef) error) error
	// Delete removes a file, if it is there.
	Delete(ctx context.Context, ref DataRef) error
	// Enrol notes for good that a store of this name uses the backend, and returns the names of all that do. Files
	// are deleted only while there is one, since a store can't know what another needs.
	Enrol(ctx context.Context, store string) (stores []string, err error)
	// Sweep removes what is left of unfinished Puts that have written nothing since the given time.
	Sweep(ctx context.Context, idleSince time.Time) error
}
