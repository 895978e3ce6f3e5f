package nats_test

import (
	"context"
	"log"
	"os"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/adapter/nats"
	"github.com/segno-flow/segno/protocol"
)

func Example() {
	ctx := context.Background()
	engine, err := segno.Open(ctx, "segno.db", segno.Options{
		Broker: nats.Broker{URL: "nats://127.0.0.1:4222", Token: os.Getenv("NATS_TOKEN")},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
	_, err = engine.Deploy(ctx, protocol.DeployRequest{Source: `
		flow onboarding
		async verify(publish = "segno.tasks.kyc", timeout = 1h)
		verify`})
	if err != nil {
		log.Print(err)
	}
}
