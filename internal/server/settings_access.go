package server

import (
	"strings"

	"github.com/segno-flow/segno/internal/accounts"
	"github.com/segno-flow/segno/internal/login"
	"github.com/segno-flow/segno/protocol"
)

type tlsFile struct {
	Cert expanded `yaml:"cert"`
	Key  expanded `yaml:"key"`
}

type oidcFile struct {
	Issuer       expanded `yaml:"issuer"`
	ClientID     expanded `yaml:"clientID"`
	ClientSecret expanded `yaml:"clientSecret"`
	Scopes       []string `yaml:"scopes"`
	NameClaim    string   `yaml:"nameClaim"`
	GroupsClaim  string   `yaml:"groupsClaim"`
	CA           expanded `yaml:"ca"`
	Groups       map[string]struct {
		Role       string   `yaml:"role"`
		StaffRoles []string `yaml:"staffRoles"`
	} `yaml:"groups"`
}

// from returns nil if the file says nothing of a provider.
func (f oidcFile) from(folder string) *login.OIDC {
	if f.Issuer == "" && f.ClientID == "" && f.Groups == nil {
		return nil
	}
	settings := &login.OIDC{
		Issuer: string(f.Issuer), ClientID: string(f.ClientID), ClientSecret: string(f.ClientSecret), Scopes: f.Scopes,
		NameClaim: f.NameClaim, GroupsClaim: f.GroupsClaim, CAFile: f.CA.From(folder), Groups: accounts.Groups{},
	}
	for name, group := range f.Groups {
		settings.Groups[name] = protocol.Grant{Role: protocol.Role(strings.ToLower(group.Role)), StaffRoles: group.StaffRoles}
	}
	return settings
}
