package protocol

import (
	"context"
	"log/slog"
)

// Broker carries the messages of async tasks that have publish, and the replies to them. Package adapter/nats
// has one for NATS JetStream.
type Broker interface {
	// Connect fails only for wrong settings: a broker that is down is reached later. The store is a word that all
	// nodes of one store share, and no other. Replies must come back to the store that sent the message.
	Connect(store string, log *slog.Logger) (BrokerConnection, error)
}

// BrokerConnection is one node's way to a broker. It is safe for concurrent use.
type BrokerConnection interface {
	// ReplyAddress returns where a responder sends the result of one attempt.
	ReplyAddress(run RunID, token string) string
	// Publish returns nil once the broker has stored the message. A [*Failure] is a refusal, which fails the
	// attempt. Any other error is an outage, after which the same message is published again.
	Publish(ctx context.Context, message Message) error
	// Receive passes replies to take until ctx ends, and outlasts outages.
	Receive(ctx context.Context, take ReplyTaker)
	// Close follows the end of all other calls.
	Close()
}

// ReplyTaker commits a batch of replies. It returns, for each, why it must be set aside, or "" if it was taken.
// Only then may the broker forget them. After an error they must be delivered again.
type ReplyTaker func(ctx context.Context, replies []Delivery) (reasons []string, err error)

// Message is one attempt at a task, on its way to a responder.
type Message struct {
	Subject string
	ID      string // the same whenever this message is published again, and in no other
	Event   []byte // a CloudEvent in the JSON format
	Trace   Trace
}

// Delivery is a reply as it came from the broker.
type Delivery struct {
	Token string // from the address that it was sent to
	Body  []byte // should be a [Reply]
	Again bool   // the broker may have delivered it before
}

// Reply is the late result of an async task: the body of a callback or of a responder's message.
type Reply struct {
	Output JSON     `json:"output,omitzero" doc:"The task's output, which may be null. Give this or error."`
	Error  *Failure `json:"error,omitzero"`
}

// CodeBrokerRefused is the code of an attempt whose message the broker would not store.
const CodeBrokerRefused = "BROKER_REFUSED"
