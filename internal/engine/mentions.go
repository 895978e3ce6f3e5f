package engine

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"

	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/protocol"
)

var refPrefix = []byte("sha256:")

const refLength = len("sha256:") + 2*sha256.Size

// noteMentions keeps the files that a payload refers to for as long as its run. A reference counts wherever it stands,
// also within other text.
func (c *Core) noteMentions(run protocol.RunID, payload []byte) {
	for len(payload) >= refLength {
		at := bytes.Index(payload, refPrefix)
		if at < 0 || at+refLength > len(payload) {
			return
		}
		ref := string(payload[at : at+refLength])
		if _, err := protocol.ParseDataRef(ref); err == nil {
			c.batch.Mentions = append(c.batch.Mentions, store.Mention{Run: run, Ref: ref})
		}
		payload = payload[at+len(refPrefix):]
	}
}

func distinctMentions(mentions []store.Mention) []store.Mention {
	slices.SortFunc(mentions, func(a, b store.Mention) int { return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Ref, b.Ref)) })
	return slices.Compact(mentions)
}
