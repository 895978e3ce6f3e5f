package auth

import "strings"

// Role is what kind of caller someone is. Each is one bit, so roles joined with | make a [Rule].
type Role uint16

// The roles.
const (
	Admin Role = 1 << iota
	Operator
	Viewer
	Client
	Staff
	Worker
	Link   // the holder of a customer's link
	Member // of a stack

	// Anyone is the rule of a route that needs no token, or finds its authority in its address.
	Anyone
)

// Rule is the set of roles that may do something. The zero Rule admits nobody, not even an admin.
type Rule = Role

// The rules that most routes and methods have.
const (
	Operators = Admin | Operator
	Readers   = Operators | Viewer
	Drivers   = Operators | Client // a client, only for its own flows
	People    = Readers | Staff    // who may log in to the pages
)

var roleNames = []string{"admin", "operator", "viewer", "client", "staff", "worker", "link", "member", "anyone"}

// String names a role, or those of a rule.
func (r Role) String() string {
	var names []string
	for bit, name := range roleNames {
		if r&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
