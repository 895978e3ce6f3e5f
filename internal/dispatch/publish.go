package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

const messagesAtOnce = 512 // that wait for the broker's acknowledgement

// event is a task as a CloudEvent. The specification allows only lower-case names.
type event struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`

	ReplyTo        string          `json:"replyto"`
	IdempotencyKey string          `json:"idempotencykey"`
	Run            protocol.RunID  `json:"run"`
	Attempt        int             `json:"attempt"`
	Reason         protocol.Reason `json:"reason"`
	Undoes         string          `json:"undoes,omitzero"`
	TraceParent    string          `json:"traceparent,omitzero"`
	TraceState     string          `json:"tracestate,omitzero"`

	Data protocol.JSON `json:"data"`
}

// newMessage takes its id from the token, not the idempotency key. A later attempt has the same key, and the broker
// must not drop its message: only that one has an address that still works.
func newMessage(t task, replyTo string) (protocol.Message, error) {
	digest := sha256.Sum256([]byte(t.Token))
	id := hex.EncodeToString(digest[:16])
	text, err := json.Marshal(&event{
		SpecVersion: "1.0", ID: id, Source: "/v1/runs/" + t.Run.String(), Type: "segno.task", Subject: t.Task,
		Time: time.Now().UTC().Truncate(time.Millisecond), ContentType: "application/json",
		ReplyTo: replyTo, IdempotencyKey: t.IdempotencyKey, Run: t.Run, Attempt: t.Attempt, Reason: t.Reason, Undoes: t.Undoes,
		TraceParent: t.TraceParent, TraceState: t.TraceState, Data: t.Input,
	}, jsontext.PreserveRawStrings(true))
	return protocol.Message{Subject: t.Publish, ID: id, Event: text, Trace: protocol.Trace{Parent: t.TraceParent, State: t.TraceState}}, err
}

// publishAll is the worker of the tasks that have publish.
func publishAll(ctx context.Context, broker protocol.BrokerConnection, source protocol.WorkSource, log *slog.Logger) error {
	w := newWorker(source, "publish", messagesAtOnce, log)
	worker.Handle(w, protocol.PublishQueue, func(held context.Context, t task) (protocol.JSON, error) {
		message, err := newMessage(t, broker.ReplyAddress(t.Run, t.Token))
		if err != nil {
			return nil, worker.Final(worker.CodeInvalidInput, "the input of %s can't be published: %v", t.Task, err)
		}
		return publish(ctx, held, broker, message)
	})
	return w.Run(ctx)
}

// publish sits out an outage within one attempt, for as long as the server runs and the task is held.
func publish(running, held context.Context, broker protocol.BrokerConnection, message protocol.Message) (protocol.JSON, error) {
	for failures := 0; ; failures++ {
		err := broker.Publish(held, message)
		if err == nil {
			return sent, nil
		}
		if _, refused := errors.AsType[*protocol.Failure](err); refused {
			return nil, err
		}
		select {
		case <-running.Done():
			return putDown, nil
		case <-held.Done():
			return nil, fmt.Errorf("the broker had not acknowledged the message: %w", context.Cause(held))
		case <-time.After(min(pause.Backoff(failures), time.Second)):
		}
	}
}
