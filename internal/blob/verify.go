package blob

import (
	"crypto/sha256"
	"errors"
	"hash"
	"io"

	"github.com/segno-flow/segno/protocol"
)

// Verify returns content that fails with mismatch unless it is what info describes. It keeps back its last bytes
// until it knows, so a reader that stops at the size can't miss the failure.
func Verify(info protocol.DataInfo, content io.ReadCloser, mismatch func() error) *protocol.Data {
	return &protocol.Data{DataInfo: info, ReadCloser: &verifier{
		ReadCloser: content, want: info.Ref, left: info.Size, hash: sha256.New(), mismatch: mismatch,
	}}
}

type verifier struct {
	io.ReadCloser
	want     protocol.DataRef
	left     int64
	hash     hash.Hash
	mismatch func() error
	err      error
}

func (v *verifier) Read(p []byte) (n int, err error) {
	if v.err != nil {
		return 0, v.err
	}
	if v.left > 0 {
		n, v.err = v.ReadCloser.Read(p[:min(int64(len(p)), v.left)])
		v.hash.Write(p[:n])
		v.left -= int64(n)
	}
	switch {
	case v.left > 0 && !errors.Is(v.err, io.EOF):
		return n, v.err
	case protocol.DataRef(v.hash.Sum(nil)) != v.want:
		v.err = v.mismatch()
		return 0, v.err
	}
	v.err = io.EOF
	return n, v.err
}
