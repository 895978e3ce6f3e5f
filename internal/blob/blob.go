// Package blob is the data store: it hashes and checks files on their way to and from a backend.
package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"log/slog"
	"syscall"

	"github.com/segno-flow/segno/protocol"
)

// Store is a [protocol.DataStore]. Without a backend it is off, and says so.
type Store struct {
	// Spare, if set, is called before an upload takes its place, and may refuse it.
	Spare func(context.Context, protocol.DataRef) error

	backend protocol.DataBackend
	log     *slog.Logger
	limit   int64
}

var _ protocol.DataStore = (*Store)(nil)

// New returns a store on a backend, which may be nil.
func New(backend protocol.DataBackend, log *slog.Logger) *Store {
	return &Store{backend: backend, log: log, limit: protocol.MaxDataSize}
}

// The folders of a backend.
const (
	Files    = "sha256"
	Incoming = "segno-incoming" // uploads whose names are not known yet
	Stores   = "segno-stores"   // an empty file for each store that uses the backend
)

// Key is the path of a file in a backend. All use the same, so that files move between them by plain copying.
func Key(ref protocol.DataRef) string {
	digits := hex.EncodeToString(ref[:])
	return Files + "/" + digits[:2] + "/" + digits
}

var errOff = protocol.Errorf(protocol.Conflict, "the data store is off, since on PostgreSQL it must be one that all nodes share: "+
	"start each with --data s3://BUCKET, or with --data and a shared folder")

// Admit says whether a file of this size would be taken.
func (s *Store) Admit(size int64) error {
	if s.backend == nil {
		return errOff
	}
	if size > s.limit {
		return protocol.Errorf(protocol.TooLarge, "the file is too large: the data store takes up to %d GiB, so split it", s.limit>>30)
	}
	return nil
}

// PutData implements [protocol.DataStore].
func (s *Store) PutData(ctx context.Context, content io.Reader) (*protocol.DataInfo, error) {
	return s.Put(ctx, content, nil)
}

// Put is PutData that, given a reference, stores nothing unless the content has it.
func (s *Store) Put(ctx context.Context, content io.Reader, want *protocol.DataRef) (*protocol.DataInfo, error) {
	if err := s.Admit(0); err != nil {
		return nil, err
	}
	in := &intake{ctx: ctx, store: s, content: content, want: want, hash: sha256.New()}
	err := s.backend.Put(ctx, in, in.ref)
	switch {
	case in.err != nil:
		return nil, in.err
	case err != nil:
		return nil, s.failed(ctx, "write", err)
	}
	return &protocol.DataInfo{Ref: in.ref(), Size: in.size}, nil
}

// intake hashes content for a backend, and fails in place of ending if the content must not be kept.
type intake struct {
	ctx     context.Context
	store   *Store
	content io.Reader
	want    *protocol.DataRef
	hash    hash.Hash
	size    int64
	err     error
}

func (in *intake) ref() protocol.DataRef { return protocol.DataRef(in.hash.Sum(nil)) }

func (in *intake) Read(p []byte) (int, error) {
	n, err := in.content.Read(p)
	in.hash.Write(p[:n])
	in.size += int64(n)
	if in.err == nil {
		in.err = in.fault(err)
	}
	if in.err != nil {
		return 0, errRefused
	}
	return n, err
}

// errRefused is all that a backend sees, so that it can't take an io.ErrUnexpectedEOF of the content for its end.
var errRefused = errors.New("the content is not to be kept")

func (in *intake) fault(readErr error) error {
	ended := readErr == io.EOF //nolint:errorlint // an error that wraps io.EOF is a failure, not the end
	switch {
	case readErr != nil && !ended:
		return readErr
	case in.ctx.Err() != nil:
		return in.ctx.Err()
	case ended && in.want != nil && in.ref() != *in.want:
		return protocol.Errorf(protocol.Invalid, "the %d bytes that arrived are %s, not %s, so nothing was stored", in.size, in.ref(), in.want)
	}
	if err := in.store.Admit(in.size); err != nil || !ended || in.store.Spare == nil {
		return err
	}
	return in.store.Spare(in.ctx, in.ref())
}

// GetData implements [protocol.DataStore].
func (s *Store) GetData(ctx context.Context, ref protocol.DataRef) (*protocol.Data, error) {
	if err := s.Admit(0); err != nil {
		return nil, err
	}
	content, size, err := s.backend.Get(ctx, ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, protocol.Errorf(protocol.NotFound, "the data store has no file %s", ref)
	}
	if err != nil {
		return nil, s.failed(ctx, "read", err)
	}
	return Verify(protocol.DataInfo{Ref: ref, Size: size}, outlet{content, ctx, s}, func() error {
		s.log.Error("a stored file is damaged: put the original again to mend it", "ref", ref, "path", Key(ref))
		return protocol.Errorf(protocol.Internal, "the stored file %s is damaged: put the original again to mend it", ref)
	}), nil
}

// outlet is a backend's content, for as long as its context lasts.
type outlet struct {
	io.ReadCloser
	ctx   context.Context
	store *Store
}

func (o outlet) Read(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := o.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // an error that wraps io.EOF is a failure, not the end
		err = o.store.failed(o.ctx, "read", err)
	}
	return n, err
}

// failed gives the cause to the log and to callers in this process. Remote ones aren't told paths and addresses.
func (s *Store) failed(ctx context.Context, verb string, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.log.Error("the data store failed to "+verb+" a file", "error", cause)
	problem := protocol.Errorf(protocol.Unavailable, "the data store failed to %s the file; the server's log has the cause", verb)
	if errors.Is(cause, syscall.ENOSPC) {
		problem.Detail = "the data store's disk is full"
	}
	return fmt.Errorf("%w: %w", problem, cause)
}
