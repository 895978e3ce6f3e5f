package main

import (
	"context"
	"log"
	"net/netip"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const stepSubject = "segno.tasks." + segnoName

var byResponder = steps{
	task: `async %s(publish = "` + stepSubject + `")`, async: true,
	before: func(ctx context.Context, rig *rig, address string) ([]string, error) {
		if _, err := rig.spawn("broker", nil, rig.Self, "role", "nats-server", address, filepath.Join(rig.storeDir(), "nats")); err != nil {
			return nil, err
		}
		if err := awaitListening(ctx, "NATS", address); err != nil {
			return nil, err
		}
		return []string{"--nats", "nats://" + address}, rig.spawnProfiled("responder", nil, rig.Self, "role", "nats-responder", address)
	},
}

// natsServer is the real server with JetStream, and its default settings.
type natsServer struct {
	Address netip.AddrPort `arg:""`
	Dir     string         `arg:""`
}

func (n natsServer) Run(ctx context.Context) error {
	s, err := server.NewServer(&server.Options{
		Host: n.Address.Addr().String(), Port: int(n.Address.Port()), JetStream: true, StoreDir: n.Dir, NoSigs: true,
	})
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	<-ctx.Done()
	s.Shutdown()
	return nil
}

// natsResponder acknowledges a task only once the broker has stored its reply.
type natsResponder struct {
	Address string `arg:""`
}

func (n natsResponder) Run(ctx context.Context) error {
	conn, err := nats.Connect(n.Address)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	var consumer jetstream.Consumer
	err = await(ctx, "Segno to make its stream", func(ctx context.Context) (err error) {
		consumer, err = js.CreateConsumer(ctx, "SEGNO_TASKS", jetstream.ConsumerConfig{Durable: segnoName, FilterSubject: stepSubject})
		return err
	})
	if err != nil {
		return err
	}
	consuming, err := consumer.Consume(func(task jetstream.Msg) {
		go func() {
			if err := respond(ctx, js, task); err != nil {
				log.Print(err)
			}
		}()
	})
	if err != nil {
		return err
	}
	defer consuming.Stop()
	<-ctx.Done()
	return nil
}

func respond(ctx context.Context, js jetstream.JetStream, task jetstream.Msg) error {
	var event struct {
		ReplyTo string    `json:"replyto"`
		Data    stepInput `json:"data"`
	}
	if err := json.Unmarshal(task.Data(), &event); err != nil {
		return err
	}
	reply, err := json.Marshal(struct {
		Output payload `json:"output"`
	}{event.Data.next()})
	if err != nil {
		return err
	}
	if _, err := js.Publish(ctx, event.ReplyTo, reply); err != nil {
		return err
	}
	return task.Ack()
}
