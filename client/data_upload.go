package client

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/segno-flow/segno/protocol"
)

const (
	headSize     = 256 << 10
	slowestStore = 4 << 20 // bytes a second at which a server makes an upload durable, once it has it all
)

// upload is content that may have to be sent more than once. Its head is read before any connection is made, so
// that a program that is slow to start writing doesn't look like a stalled transfer.
type upload struct {
	head   []byte
	rest   io.Reader
	size   int64     // -1 if unknown
	seeker io.Seeker // of rest, if it has one that works
	restAt int64
	taken  int64 // bytes of rest
	err    error // of the content itself
}

func newUpload(content io.Reader) (*upload, error) {
	head, err := io.ReadAll(io.LimitReader(content, headSize))
	if err != nil {
		return nil, err
	}
	if len(head) < headSize {
		return &upload{head: head, rest: http.NoBody, size: int64(len(head))}, nil
	}
	up := &upload{head: head, rest: content, size: -1}
	if seeker, ok := content.(io.Seeker); ok {
		return up, up.measure(seeker)
	}
	return up, nil
}

// measure leaves the size unknown for a pipe or a device, which is a Seeker in name only.
func (u *upload) measure(seeker io.Seeker) error {
	at, _ := seeker.Seek(0, io.SeekCurrent)
	if at < headSize {
		return nil
	}
	u.seeker, u.restAt = seeker, at
	if end, _ := seeker.Seek(0, io.SeekEnd); end >= at {
		u.size = headSize + end - at
	}
	_, err := seeker.Seek(at, io.SeekStart)
	return err
}

// Read reads the rest.
func (u *upload) Read(p []byte) (int, error) {
	n, err := u.rest.Read(p)
	u.taken += int64(n)
	ended := err == io.EOF
	if got := int64(len(u.head)) + u.taken; u.size >= 0 && (got > u.size || got < u.size && ended) {
		u.err = fmt.Errorf("the file had %d bytes, but changed while it was read: put it once it is complete", u.size)
		return 0, u.err
	}
	if !ended {
		u.err = err
	}
	return n, err
}

// rewind reports whether the content can be sent again.
func (u *upload) rewind() bool {
	if u.taken > 0 && u.seeker != nil && u.err == nil {
		_, u.err = u.seeker.Seek(u.restAt, io.SeekStart)
		u.taken = 0
	}
	return u.taken == 0 && u.err == nil
}

// blame prefers the content's own error to the failure that it caused.
func (u *upload) blame(err error) error { return cmp.Or(u.err, err) }

// uploadBody is one sending of an upload.
type uploadBody struct {
	mu       sync.Mutex // the transport may go on reading after it has brought an answer
	content  io.Reader
	watch    *watchdog
	hash     hash.Hash
	sent     int64
	finished bool
}

func (u *upload) newBody(watch *watchdog) *uploadBody {
	return &uploadBody{content: io.MultiReader(bytes.NewReader(u.head), u), watch: watch, hash: sha256.New()}
}

func (b *uploadBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.finished {
		return 0, io.ErrClosedPipe
	}
	b.watch.rest()
	n, err := b.content.Read(p)
	b.hash.Write(p[:n])
	b.sent += int64(n)
	var toStore time.Duration
	if err == io.EOF {
		toStore = time.Duration(b.sent/slowestStore) * time.Second
	}
	b.watch.expect(toStore)
	return n, err
}

// Close leaves the content open, since that is the caller's.
func (*uploadBody) Close() error { return nil }

// finish ends all use of the content, and describes what was sent.
func (b *uploadBody) finish() protocol.DataInfo {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.finished = true
	return protocol.DataInfo{Ref: protocol.DataRef(b.hash.Sum(nil)), Size: b.sent}
}
