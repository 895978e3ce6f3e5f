package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"sync"
)

const (
	partSize   = 8 << 20 // S3's 10,000 parts then hold more than protocol.MaxDataSize
	maxBuffers = 32
	smallSize  = 256 << 10
)

// buffers bounds the memory of all uploads together. They take turns, a part at a time.
type buffers struct {
	taken chan struct{}
	pool  sync.Pool
}

func newBuffers() *buffers {
	return &buffers{taken: make(chan struct{}, maxBuffers), pool: sync.Pool{New: func() any { return new([partSize]byte) }}}
}

// part is a piece of an upload, held so that its request can be repeated.
type part struct {
	bytes   []byte
	last    bool
	release func()
}

// readFirst needs no buffer for a small file, which so never waits behind large ones.
func (b *buffers) readFirst(ctx context.Context, content io.Reader) (part, error) {
	head, err := io.ReadAll(io.LimitReader(content, smallSize))
	if err != nil || len(head) < smallSize {
		return part{bytes: head, last: true, release: func() {}}, err
	}
	return b.read(ctx, io.MultiReader(bytes.NewReader(head), content))
}

// read returns a part that must be released, or an error.
func (b *buffers) read(ctx context.Context, content io.Reader) (part, error) {
	select {
	case b.taken <- struct{}{}:
	case <-ctx.Done():
		return part{}, ctx.Err()
	}
	buffer := b.pool.Get().(*[partSize]byte)
	release := func() {
		b.pool.Put(buffer)
		<-b.taken
	}
	var size int
	var err error
	for size < partSize && err == nil { // io.ReadFull would report the end and a cut-off alike
		var n int
		n, err = content.Read(buffer[size:])
		size += n
	}
	if err != nil && err != io.EOF {
		release()
		return part{}, err
	}
	return part{bytes: buffer[:size], last: err == io.EOF, release: release}, nil
}

// checksum has the bucket refuse a part that was changed on its way. MD5 is the one that every server checks.
func (p part) checksum() string {
	sum := md5.Sum(p.bytes)
	return base64.StdEncoding.EncodeToString(sum[:])
}
