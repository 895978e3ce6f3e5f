package engine

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"hash"
	"sync"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/machine"
	"github.com/segno-flow/segno/protocol"
)

// A token is an attempt's run, node and claim, then the start of their HMAC. Any node can check it without a read.
const (
	tokenFields = 8 + 4 + 4
	tokenBytes  = tokenFields + 14
	tokenLength = tokenBytes / 3 * 4
)

type signer struct{ macs sync.Pool }

// mac signs and checks tokens, for one goroutine at a time.
type mac struct {
	hash hash.Hash
	raw  [tokenBytes]byte
	text [tokenLength]byte
	sum  [sha256.Size]byte
}

func newSigner(secret []byte) *signer {
	return &signer{sync.Pool{New: func() any { return &mac{hash: hmac.New(sha256.New, secret)} }}}
}

func (s *signer) take() *mac      { return s.macs.Get().(*mac) }
func (s *signer) giveBack(m *mac) { s.macs.Put(m) }

func (m *mac) signature() []byte {
	m.hash.Reset()
	m.hash.Write(m.raw[:tokenFields])
	return m.hash.Sum(m.sum[:0])[:tokenBytes-tokenFields]
}

func (m *mac) sign(a attempt) string {
	binary.BigEndian.PutUint64(m.raw[0:], uint64(a.run))
	binary.BigEndian.PutUint32(m.raw[8:], uint32(a.node))
	binary.BigEndian.PutUint32(m.raw[12:], uint32(a.claim))
	copy(m.raw[tokenFields:], m.signature())
	base64.RawURLEncoding.Encode(m.text[:], m.raw[:])
	return string(m.text[:])
}

func (m *mac) verify(token string) (attempt, bool) {
	if len(token) != tokenLength {
		return attempt{}, false
	}
	copy(m.text[:], token)
	if n, err := base64.RawURLEncoding.Decode(m.raw[:], m.text[:]); err != nil || n != tokenBytes || !hmac.Equal(m.raw[tokenFields:], m.signature()) {
		return attempt{}, false
	}
	return attempt{
		slot{protocol.RunID(binary.BigEndian.Uint64(m.raw[0:])), flow.NodeID(binary.BigEndian.Uint32(m.raw[8:]))},
		machine.Seq(binary.BigEndian.Uint32(m.raw[12:])),
	}, true
}

// TokenShard returns the shard of the run that a token claims to be for, without checking it.
func TokenShard(token string) (shard uint8, ok bool) {
	if len(token) != tokenLength {
		return 0, false
	}
	var raw [3]byte // the seventh to ninth bytes
	n, err := base64.RawURLEncoding.Decode(raw[:], []byte(token[8:12]))
	return raw[1], err == nil && n == len(raw)
}
