package e2e

import (
	"net/http"
	"testing"

	"github.com/segno-flow/segno/protocol"
)

func TestRevokedLinksEndOnAllNodes(t *testing.T) { onEachStore(t, revokeLinks) }

func revokeLinks(t *testing.T) {
	s := startSystem(t, "--data", t.TempDir())
	s.deploy("flow guest\ncustomer meal(form = {photo: file?})\nmeal")
	s.deploy("flow party\nsubflow guest\nguest")
	r, other := s.start("party"), s.start("party")
	old, bystander := bearer{s.api, r.link(`{}`).Token}, bearer{s.api, other.link(`{}`).Token}
	child := s.open(accepted[protocol.Run](t, old.get(r.path(""))).Journey.Children[0].ID)
	ofChild := bearer{s.api, child.link(`{}`).Token}
	photo := accepted[protocol.DataInfo](t, old.post("/v1/data", "a photo")).Ref.String()
	revoke := func(of *run, flow string) response {
		token := s.grant(`{"name": "` + flow + `-` + of.ID.String() + `", "role": "client", "flows": ["` + flow + `"]}`)
		return s.do(request{method: "DELETE", url: of.path("/link"), token: token})
	}

	refused(t, revoke(r, "unrelated"), protocol.NotFound)
	accepted[protocol.Run](t, old.get(r.path("")))
	accepted[struct{}](t, revoke(child, "party"))
	s.onEachNode(request{method: "GET", url: r.path(""), token: old.token}, http.StatusUnauthorized)
	s.restart()
	for _, link := range []bearer{old, ofChild} {
		s.onEachNode(request{method: "GET", url: "/my/" + link.token}, http.StatusGone)
		refused(t, link.get(child.path("")), protocol.Unauthorized, "revoked")
		refused(t, link.post(child.path("/tasks/meal/complete"), `{"output": {}}`), protocol.Unauthorized)
		refused(t, link.post(child.path("/resume"), `{}`), protocol.Unauthorized)
		refused(t, link.post("/v1/data", "another"), protocol.Unauthorized)
		refused(t, link.get("/v1/data/"+photo), protocol.Unauthorized)
	}
	accepted[protocol.Run](t, bystander.get(other.path("")))

	fresh := bearer{s.api, r.link(`{}`).Token}
	accepted[protocol.Run](t, fresh.post(child.path("/tasks/meal/complete"), `{"output": {"photo": "`+photo+`"}}`))
	if status := accepted[protocol.Run](t, fresh.get(r.path(""))).Status; status != protocol.Completed {
		t.Fatalf("the run is %s", status)
	}
	accepted[struct{}](t, revoke(r, "party"))
	refused(t, fresh.get("/v1/data/"+photo), protocol.Unauthorized)
}
