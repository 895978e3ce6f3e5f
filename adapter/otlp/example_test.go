package otlp_test

import (
	"context"
	"log"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/adapter/otlp"
)

func Example() {
	ctx := context.Background()
	spans, err := otlp.Open(ctx, otlp.Options{Endpoint: "http://127.0.0.1:4318"})
	if err != nil {
		log.Fatal(err)
	}
	defer spans.Close()
	engine, err := segno.Open(ctx, "segno.db", segno.Options{Spans: spans})
	if err != nil {
		log.Print(err)
		return
	}
	defer engine.Close()
}
