package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Signer issues tokens that carry their own meaning, so that any node can check them without a read. To the signer,
// they are good until they expire.
type Signer struct{ secret []byte }

// NewSigner takes the store's secret, which all nodes share.
func NewSigner(secret []byte) *Signer { return &Signer{secret} }

const (
	linkPrefix   = "link_"
	memberPrefix = "member_"

	expiryBytes    = 6 // milliseconds
	signatureBytes = 16
)

var signedText = base64.RawURLEncoding.Strict()

// Link returns the token of a customer's link to a run and its children, given how often its links have been revoked.
func (s *Signer) Link(run protocol.RunID, revocations int, expires time.Time) string {
	content := binary.AppendUvarint(binary.BigEndian.AppendUint64(nil, uint64(run)), uint64(revocations))
	return linkPrefix + s.Sign(linkPrefix, content, expires)
}

// Member returns the token with which one member of a stack reports.
func (s *Signer) Member(stack, member, seal string, expires time.Time) string {
	return memberPrefix + s.Sign(memberPrefix, []byte(stack+"\x00"+member+"\x00"+seal), expires)
}

// Sign returns text, safe in a URL or a cookie, that [Signer.Verify] takes for the same purpose until it expires.
// The content is not hidden.
func (s *Signer) Sign(purpose string, content []byte, expires time.Time) string {
	signed := slices.Concat(binary.BigEndian.AppendUint64(nil, uint64(expires.UnixMilli()))[8-expiryBytes:], content)
	return signedText.EncodeToString(append(signed, s.signature(purpose, signed)...))
}

// Verify returns what was signed, and when it expires. The error is [ErrExpired] or [ErrUnknown].
func (s *Signer) Verify(purpose, text string) (content []byte, expires time.Time, err error) {
	raw, err := signedText.DecodeString(text)
	end := len(raw) - signatureBytes
	if err != nil || end < expiryBytes || !hmac.Equal(raw[end:], s.signature(purpose, raw[:end])) {
		return nil, expires, ErrUnknown
	}
	expires = time.UnixMilli(int64(binary.BigEndian.Uint64(raw) >> (64 - 8*expiryBytes)))
	if !time.Now().Before(expires) {
		return nil, expires, ErrExpired
	}
	return raw[expiryBytes:end], expires, nil
}

func (s *Signer) signature(purpose string, signed []byte) []byte {
	mac := hmac.New(sha256.New, s.secret)
	mac.Write([]byte("a signed token for " + purpose + "\x00"))
	mac.Write(signed)
	return mac.Sum(nil)[:signatureBytes]
}

// Identify returns the holder of a link's or a member's token. The error is [ErrExpired] or [ErrUnknown].
func (s *Signer) Identify(token string) (*Identity, error) {
	prefix := token[:strings.IndexByte(token, '_')+1]
	if prefix != linkPrefix && prefix != memberPrefix {
		return nil, ErrUnknown
	}
	content, expires, err := s.Verify(prefix, token[len(prefix):])
	if err != nil {
		return nil, err
	}
	id := &Identity{Expires: expires, Watch: func(end func()) func() bool { return time.AfterFunc(time.Until(expires), end).Stop }}
	if prefix == linkPrefix {
		revocations, _ := binary.Uvarint(content[8:])
		id.Name, id.Role, id.Run, id.Revocations = CustomerName, Link, protocol.RunID(binary.BigEndian.Uint64(content)), int(revocations)
	} else {
		id.Stack, id.Member, _ = strings.Cut(string(content), "\x00")
		id.Member, id.Seal, _ = strings.Cut(id.Member, "\x00")
		id.Name, id.Role = id.Stack+":"+id.Member, Member
	}
	return id, nil
}
