package accounts

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/internal/record"
	"github.com/segno-flow/segno/protocol"
)

// shelf is the tokens that nodes share, on a clock that a real store's I/O would hold up.
type shelf struct {
	mu      sync.Mutex
	records map[string]record.Record
}

// line is one node's way to the shelf.
type line struct {
	record.Keeper
	*shelf
	lists int
	cut   bool
}

func (l *line) Get(_ context.Context, _, key string) (record.Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.records[key], nil
}

func (l *line) List(context.Context, string, record.Range) ([]record.Record, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lists++; l.cut {
		return nil, protocol.Unavailable
	}
	return slices.Collect(maps.Values(l.records)), nil
}

func (l *line) Put(_ context.Context, r record.Record) (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r.Version++
	if l.records[r.Key] = r; len(r.Data) == 0 {
		delete(l.records, r.Key)
	}
	return r.Version, nil
}

// twoNodes returns a token that the near one has made, and that the far one has taken.
func twoNodes(t *testing.T) (near, far *Accounts, farLine *line, secret string) {
	shared := &shelf{records: map[string]record.Record{}}
	open := func(l *line) *Accounts {
		a := Open(Config{Records: l, Shared: true, Signer: auth.NewSigner(nil), AdminToken: "root"})
		t.Cleanup(a.Close)
		return a
	}
	farLine = &line{shelf: shared}
	near, far = open(&line{shelf: shared}), open(farLine)
	made, err := near.CreateToken(t.Context(), protocol.TokenRequest{Name: "board", Grant: protocol.Grant{Role: protocol.RoleViewer}})
	if err == nil {
		_, err = far.Holder(t.Context(), made.Secret)
	}
	if err != nil {
		t.Fatal(err)
	}
	return near, far, farLine, made.Secret
}

func TestTheReadsDependOnTimeAndNotOnRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, far, farLine, secret := twoNodes(t)
		for range 10_000 {
			began := time.Now()
			if _, err := far.Holder(t.Context(), secret); err != nil || time.Since(began) > 0 {
				t.Fatalf("a check took %v, and gave %v", time.Since(began), err)
			}
			time.Sleep(time.Millisecond)
		}
		var guesses sync.WaitGroup
		for range 1000 {
			guesses.Go(func() {
				if _, err := far.Holder(t.Context(), tokenPrefix+"guess"); !errors.Is(err, auth.ErrUnknown) {
					t.Errorf("a guess gave %v", err)
				}
			})
		}
		guesses.Wait()
		if synctest.Wait(); farLine.lists > 25 {
			t.Errorf("in 10 seconds, the store was read %d times", farLine.lists)
		}
	})
}

func TestARevocationHoldsOnANodeThatCannotHearOfIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far, farLine, secret := twoNodes(t)
		synctest.Wait()
		farLine.cut = true
		if err := near.RevokeToken(t.Context(), "board"); err != nil {
			t.Fatal(err)
		}
		if id, err := far.Holder(t.Context(), secret); !errors.Is(err, protocol.Unavailable) {
			t.Errorf("the node that is cut off gives %+v, %v", id, err)
		}
		if _, err := far.Holder(t.Context(), "root"); err != nil {
			t.Errorf("the admin token gives %v", err)
		}
	})
}
