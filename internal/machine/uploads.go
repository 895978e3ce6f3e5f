package machine

import (
	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

// Attach notes that someone has uploaded a file. As part of the history, its name and the file go when the run goes.
func (t *Turn) Attach(upload protocol.Upload) error {
	if t.Ended != 0 {
		return t.requireRunning("upload a file")
	}
	payload, err := json.Marshal(upload)
	if err != nil {
		return protocol.Errorf(protocol.Invalid, "the file's name must be UTF-8 text")
	}
	x := t.editMore(0)
	x.uploads = append(x.uploads, t.record(Event{Type: fileUploaded, Actor: t.Actor, Payload: payload}))
	return nil
}

func (r *Run) uploads() []protocol.Upload {
	x := r.nodes[0].extra
	if x == nil || len(x.uploads) == 0 {
		return nil
	}
	seqs, uploads := make([]Seq, len(x.uploads)), make([]protocol.Upload, len(x.uploads))
	for i, p := range x.uploads {
		seqs[i] = p.Seq
	}
	r.Journal.Prefetch(seqs)
	for i, p := range x.uploads {
		_ = json.Unmarshal(r.read(p), &uploads[i]) // the journal knows if it could not be read
	}
	return uploads
}
