// Command submit stores files, starts a search of them and prints the run's id.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
)

type file struct {
	Name string           `json:"name"`
	Ref  protocol.DataRef `json:"ref"`
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: submit PATTERN FILE...")
	}
	if err := submit(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func submit(ctx context.Context, pattern string, paths []string) error {
	server, err := client.New(client.Options{})
	if err != nil {
		return err
	}
	defer server.Close()
	var files []file
	for _, path := range paths {
		stored, err := client.PutFile(ctx, server, path)
		if err != nil {
			return err
		}
		files = append(files, file{path, stored.Ref})
	}
	input, err := json.Marshal(struct {
		Pattern string `json:"pattern"`
		Files   []file `json:"files"`
	}{pattern, files})
	if err != nil {
		return err
	}
	run, err := server.Start(ctx, protocol.StartRequest{Flow: "grep", Input: input, Notify: "endings"})
	if err != nil {
		return err
	}
	_, err = fmt.Println(run.ID)
	return err
}
