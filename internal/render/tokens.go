package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/segno-flow/segno/protocol"
)

// Tokens shows a table of named tokens.
func Tokens(tokens []protocol.Token) string {
	rows := table{{"TOKEN", "ROLE", "SCOPE", "CREATED", "BY", "EXPIRES"}}
	for _, t := range tokens {
		scope := joinSet("; ", labelled("flows ", strings.Join(t.Flows, ", ")), labelled("queues ", strings.Join(t.Queues, ", ")),
			labelled("staff roles ", strings.Join(t.StaffRoles, ", ")))
		expires := cmp.Or(clock(t.Expires), "never")
		if !t.Expires.IsZero() && t.Expires.Before(time.Now()) {
			expires += " (expired)"
		}
		rows.add(t.Name, string(t.Role), scope, clock(t.Created), t.CreatedBy, expires)
	}
	return rows.String()
}
