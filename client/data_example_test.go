package client_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"github.com/segno-flow/segno/client"
)

func ExampleClient_PutData() {
	url, token, stop := startServer()
	defer stop()
	c, err := client.New(client.Options{URL: url, Token: token})
	if err != nil {
		log.Panic(err)
	}
	defer c.Close()

	ctx := context.Background()
	stored, err := c.PutData(ctx, strings.NewReader("abc"))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(stored.Ref)

	data, err := c.GetData(ctx, stored.Ref)
	if err != nil {
		log.Panic(err)
	}
	defer data.Close()
	if _, err := io.Copy(os.Stdout, data); err != nil {
		log.Panic(err)
	}
	// Output:
	// sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
	// abc
}
