package s3_test

import (
	"context"
	"log"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/adapter/s3"
)

func Example() {
	ctx := context.Background()
	bucket, err := s3.Open(ctx, "s3://files/segno?endpoint=http://127.0.0.1:8333", s3.Options{})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := segno.Open(ctx, "segno.db", segno.Options{Data: bucket})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()
}
