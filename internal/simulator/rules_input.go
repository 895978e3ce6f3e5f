package simulator

import (
	"cmp"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// checkInput sees that a worker gets the payloads that were stored, wherever its node had to read them from.
func (r *record) checkInput(t *task, claim *protocol.Claim) {
	if t.place == noticePlace {
		r.checkNotice(claim)
		return
	}
	if t.Input != nil {
		r.require(string(claim.Input) == orNull(string(t.opened.Input)), "%s gets %s, but opened with %s", t.Name, claim.Input, t.opened.Input)
		return
	}
	if t.owner != nil {
		r.require(string(claim.Input) == t.element, "%s gets %s, but is for %s", t.name, claim.Input, t.element)
		return
	}
	var parts map[string]protocol.JSON
	if !r.succeeds(json.Unmarshal(claim.Input, &parts)) {
		return
	}
	if claim.Reason == protocol.ReasonCompensate {
		if undone := r.byKey[claim.Undoes]; undone != nil {
			r.require(string(parts["output"]) == orNull(undone.output), "%s is to undo %s, but the output was %s", t.Name, parts["output"], undone.output)
		}
		return
	}
	for name, value := range parts {
		want := string(r.view.Input)
		if name != "input" {
			want = orNull(r.tasks[name].outputBefore(t.opened.Seq))
		}
		r.require(string(value) == want, "%s gets %s as %s, which was %s", t.Name, value, name, want)
	}
}

func orNull(payload string) string { return cmp.Or(payload, "null") }
