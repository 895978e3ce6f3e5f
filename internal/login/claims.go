package login

import (
	"cmp"
	"context"
	stdjson "encoding/json" // which go-oidc decodes with
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/segno-flow/segno/protocol"
)

// claims is what a provider says of a person. Which of them count is a matter of settings.
type claims map[string]stdjson.RawMessage

type person struct {
	name   string
	groups []string
}

// texts returns a claim that is a string or a list of them. A dot leads into an object, unless the claim's own name has it.
func (c claims) texts(name string) []string {
	var one string
	var many []string
	if json.Unmarshal(c[name], &one) == nil && one != "" {
		return []string{one}
	} else if json.Unmarshal(c[name], &many) == nil {
		return many
	}
	var inner claims
	if outer, rest, nested := strings.Cut(name, "."); nested && stdjson.Unmarshal(c[outer], &inner) == nil {
		return inner.texts(rest)
	}
	return nil
}

// addUserInfo is for providers that put only the subject in an ID token.
func (c claims) addUserInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) error {
	var more claims
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil { // whose text may quote the access token
		return fmt.Errorf("read the user's details: %.200s", strings.ReplaceAll(err.Error(), tokens.AccessToken, "[hidden]"))
	}
	if info.Claims(&more) != nil || info.Subject != subject {
		return errors.New("the user's details are not those of the ID token's subject")
	}
	maps.Copy(more, c)
	maps.Copy(c, more)
	return nil
}

func (p *Provider) nameClaim() string   { return cmp.Or(p.NameClaim, "email") }
func (p *Provider) groupsClaim() string { return cmp.Or(p.GroupsClaim, "groups") }

// NamesByEmail reports whether people are known by their addresses, in lower case.
func (p *Provider) NamesByEmail() bool { return p.nameClaim() == "email" }

func (p *Provider) lacking(c claims) bool {
	return len(c.texts(p.nameClaim())) == 0 || len(c.texts(p.groupsClaim())) == 0
}

// person has a name with an @, so that it is never a token's. Histories and notBy go by it, so it must be their own.
func (p *Provider) person(c claims) (person, error) {
	names := c.texts(p.nameClaim())
	if len(names) != 1 || len(names[0]) > protocol.MaxKey || strings.ContainsFunc(names[0], unicode.IsControl) {
		return person{}, protocol.Errorf(protocol.Forbidden, "the identity provider gave no usable %s for you", p.nameClaim())
	}
	name := names[0]
	if p.NamesByEmail() {
		if name = strings.ToLower(name); strings.Trim(string(c["email_verified"]), `"`) == "false" {
			return person{}, protocol.Errorf(protocol.Forbidden, "the identity provider has not verified the address %s", name)
		}
	}
	if !strings.Contains(name, "@") {
		name += "@" + p.host
	}
	return person{name, c.texts(p.groupsClaim())}, nil
}
