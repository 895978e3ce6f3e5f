package e2e

import (
	"fmt"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func (a *api) announceWith(member, token string) response {
	return a.do(request{method: "POST", url: "/v1/stacks/s/members/" + member, token: token, body: `{"state": "announced", "instance": "1"}`})
}

func TestAMembersTokenEndsWithItsStackItsMemberOrARevocation(t *testing.T) {
	onEachStore(t, func(t *testing.T) {
		s := startSystem(t)
		define := func(members string) *protocol.Stack {
			return accepted[protocol.Stack](t, s.do(request{method: "PUT", url: "/v1/stacks/s", body: `{"silence": "200ms", "policy": "standby", "members": {` + members + `}}`}))
		}
		issue := func(member string) string {
			return (*accepted[map[string]string](t, s.post("/v1/stacks/s/members/"+member+"/token", "")))["token"]
		}
		remove := func(path string) { accepted[struct{}](t, s.do(request{method: "DELETE", url: "/v1/stacks/s" + path})) }
		good := func(member, token string) {
			t.Helper()
			accepted[protocol.MemberOrder](t, s.announceWith(member, token))
		}
		ended := func(member, token string) {
			t.Helper()
			refused(t, s.announceWith(member, token), protocol.Forbidden, "segno stacks s --token "+member)
		}
		const both = `"a": {}, "b": {}`

		define(both)
		a := issue("a")
		remove("")
		define(both)
		ended("a", a)

		a, b := issue("a"), issue("b")
		define(`"a": {"provides": ["more"]}`)
		version := define(both).Version
		good("a", a)
		ended("b", b)

		b = issue("b")
		if launch(t, []string{"SEGNO_URL=" + s.url("")}, "segno", "stacks", "s", "--revoke", "a").exitCode() != 0 {
			t.Fatal("the revocation has failed")
		}
		ended("a", a)
		good("b", b)

		a = issue("a")
		remove(fmt.Sprint("/tokens?asOf=", version))
		good("a", a)
		ended("b", b)
		refused(t, s.do(request{method: "DELETE", url: "/v1/stacks/s/members/c/token"}), protocol.NotFound, "no member")
	})
}

func TestAMemberWhoseTokenIsRevokedExits(t *testing.T) {
	t.Parallel()
	s := defineStack(startNodes(t, newDatabase(t), 2), ringOf(1))
	member := s.join("m00")
	s.untilStatus(protocol.StackRunning)
	accepted[struct{}](t, s.do(request{method: "DELETE", url: "/v1/stacks/s/tokens"}))
	if member.prints("this token was revoked"); member.exitCode() != 1 {
		t.Errorf("the exit code is %d", member.exitCode())
	}
}
