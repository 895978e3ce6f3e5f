package accounts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/segno-flow/segno/internal/auth"
	"github.com/segno-flow/segno/protocol"
)

// roles says, for each role, which parts of a scope it needs and which it may have.
var roles = map[protocol.Role]struct {
	role         auth.Role
	needs, takes string
}{
	protocol.RoleAdmin:    {role: auth.Admin},
	protocol.RoleOperator: {role: auth.Operator},
	protocol.RoleViewer:   {role: auth.Viewer, takes: "staff roles"},
	protocol.RoleClient:   {role: auth.Client, needs: "flows", takes: "queues, staff roles"},
	protocol.RoleStaff:    {role: auth.Staff, needs: "staff roles"},
	protocol.RoleWorker:   {role: auth.Worker, needs: "queues"},
}

const maxScope = 1024 // names in each part

func invalid(format string, args ...any) error {
	return protocol.Errorf(protocol.Invalid, format, args...)
}

// checkGrant refuses a scope that the role would ignore, since whoever gives one believes that it limits the token.
func checkGrant(g protocol.Grant) error {
	role, known := roles[g.Role]
	if !known {
		return invalid("the role is %.40q, but must be admin, operator, viewer, client, staff or worker", g.Role)
	}
	check := func(part string, names []string, patterns bool) error {
		switch {
		case len(names) == 0 && part == role.needs:
			return invalid("the role %s needs its %s: name at least one", g.Role, part)
		case len(names) > 0 && part != role.needs && !strings.Contains(role.takes, part):
			return invalid("the role %s can't be limited to %s: leave them out, or choose another role", g.Role, part)
		case len(names) > maxScope:
			return invalid("there are %d %s, and the limit is %d", len(names), part, maxScope)
		}
		for _, name := range names {
			if fault := faultOf(name, patterns); fault != "" {
				return invalid("among the %s, %.80q %s", part, name, fault)
			}
		}
		return nil
	}
	return cmp.Or(check("flows", g.Flows, true), check("queues", g.Queues, true), check("staff roles", g.StaffRoles, false))
}

func faultOf(name string, mayBePattern bool) string {
	switch {
	case name == "" || name != strings.TrimSpace(name):
		return "is empty, or has a space at an end"
	case len(name) > protocol.MaxKey || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Sprintf("must be at most %d bytes of text without control characters", protocol.MaxKey)
	case !mayBePattern && strings.Contains(name, "*"):
		return "has a *, but each must be named in full"
	case strings.Contains(strings.TrimSuffix(name, "*"), "*"):
		return "has a * that is not at its end"
	case mayBePattern && strings.HasPrefix(name, protocol.ReservedPrefix):
		return "begins with " + protocol.ReservedPrefix + ", as only the server's own do"
	}
	return ""
}

func identityOf(name string, g protocol.Grant) *auth.Identity {
	return &auth.Identity{Name: name, Role: roles[g.Role].role, Flows: g.Flows, Queues: g.Queues, StaffRoles: g.StaffRoles}
}

// Groups says what the members of an identity provider's groups may do.
type Groups map[string]protocol.Grant

// Check refuses a grant that is wrong, or of no use to a person.
func (g Groups) Check() error {
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if roles[g[name].Role].role&auth.People == 0 {
			return fmt.Errorf("the group %q has the role %q, but must have admin, operator, viewer or staff", name, g[name].Role)
		}
		if err := checkGrant(g[name]); err != nil {
			return fmt.Errorf("the group %q: %w", name, err)
		}
	}
	return nil
}

// person has the strongest role of their groups and the staff roles of them all, or is nil if none counts.
func (g Groups) person(name string, groups []string) *auth.Identity {
	var id *auth.Identity
	for _, group := range groups {
		if grant, mapped := g[group]; mapped {
			role := roles[grant.Role].role
			id = cmp.Or(id, &auth.Identity{Name: name, Role: role})
			id.Role = min(id.Role, role) // the stronger roles are the lower bits
			id.StaffRoles = append(id.StaffRoles, grant.StaffRoles...)
		}
	}
	if id != nil {
		id.StaffRoles = slices.Compact(slices.Sorted(slices.Values(id.StaffRoles)))
	}
	return id
}
