package machine

// RevokeLinks counts one more revocation of the customer's links. It works on a run that has ended too, whose links
// still show its answers.
func (t *Turn) RevokeLinks() error {
	t.record(Event{Type: linksRevoked, Actor: t.Actor})
	t.editMore(0).revocations++
	return nil
}

func (r *Run) revocations() int { return int(r.nodes[0].more().revocations) }
