package main

import (
	"context"
	"strings"

	"github.com/segno-flow/segno/adapter/s3"
	"github.com/segno-flow/segno/protocol"
)

// dataBackend turns the value of --data into a backend or a folder.
func dataBackend(ctx context.Context, place string) (backend protocol.DataBackend, folder string, err error) {
	if !strings.HasPrefix(place, "s3:") {
		return nil, place, nil
	}
	backend, err = s3.Open(ctx, place, s3.Options{})
	return backend, "", err
}
