package auth

import (
	"crypto/rand"
	"strings"
	"sync"
)

// lent is the tokens of the processes that this node has started. They are good on this node alone, and end with it.
type lent struct{ holders sync.Map }

// Lend returns a token for an identity, which is good until it is revoked.
func (l *lent) Lend(id *Identity) (token string, revoke func()) {
	token = "lent_" + rand.Text()
	l.holders.Store(DigestOf(token), id)
	return token, func() { l.holders.Delete(DigestOf(token)) }
}

func (l *lent) borrower(token string) *Identity {
	if !strings.HasPrefix(token, "lent_") {
		return nil
	}
	held, _ := l.holders.Load(DigestOf(token))
	id, _ := held.(*Identity)
	return id
}
