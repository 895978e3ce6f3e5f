package auth

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASignedTokenIsGoodOnlyAsItWasIssued(t *testing.T) {
	signer, later := NewSigner([]byte("secret")), time.Now().Add(time.Hour)
	link, member := signer.Link(513, 0, later), signer.Member("shop", "db", "x.1", later)
	if id, err := signer.Identify(link); err != nil || id.Role != Link || id.Run != 513 {
		t.Fatalf("the link is %+v, %v", id, err)
	}
	if id, err := signer.Identify(member); err != nil || !id.IsMember("shop", "db") || id.IsMember("shop", "web") || id.Seal != "x.1" {
		t.Fatalf("the member is %+v, %v", id, err)
	}
	forged := []string{
		"", "link_", "link_AAAA", link + "A", link[:len(link)-1], NewSigner([]byte("another")).Link(513, 0, later),
		strings.Replace(member, "member_", "link_", 1), "link_" + signer.Sign("session", make([]byte, 8), later),
	}
	for i := range link {
		forged = append(forged, link[:i]+string(link[i]^1)+link[i+1:])
	}
	for _, token := range forged {
		if id, err := signer.Identify(token); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q is taken for %+v, %v", token, id, err)
		}
	}
}

func TestAnExpiryEndsTheRequestsUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signer, expires := NewSigner([]byte("secret")), time.Now().Add(time.Hour)
		id, err := signer.Identify(signer.Link(1, 0, expires))
		if err != nil {
			t.Fatal(err)
		}
		ctx, leave := Enter(t.Context(), id)
		defer leave()
		<-ctx.Done()
		if _, err := signer.Identify(signer.Link(1, 0, expires)); !time.Now().Equal(expires) || !errors.Is(err, ErrExpired) {
			t.Errorf("the request ended at %v, and then the link gave %v", time.Now(), err)
		}
	})
}
