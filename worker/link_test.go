package worker_test

import (
	"context"
	"testing"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/internal/server/servertest"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

func TestAHandlerGetsTheCustomersLink(t *testing.T) {
	s := servertest.Start(t, server.Config{}, "flow f\ncustomer sign\nworker remind\nparallel(sign, remind)")
	connect := func(token string) *client.Client {
		c, err := client.New(client.Options{URL: s.URL, Token: token})
		if err != nil {
			t.Error(err)
		}
		return c
	}
	w := worker.New(connect(s.Grant("mailer", protocol.Grant{Role: protocol.RoleWorker, Queues: []string{"remind"}})), worker.Options{})
	worker.Handle(w, "remind", func(ctx context.Context, task worker.Task[protocol.JSON]) (*protocol.Run, error) {
		link, err := w.Link(ctx, task.Claim)
		if err != nil {
			return nil, err
		}
		return connect(link.Token).Complete(ctx, protocol.CompleteRequest{Run: task.Run, Task: "sign"})
	})
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- w.Run(ctx) }()
	s.Ends(s.Begin("f", ""), protocol.Completed)
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
