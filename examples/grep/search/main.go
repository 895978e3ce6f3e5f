// Command search is the worker that searches stored files. Start as many as you like.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"syscall"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
	"github.com/segno-flow/segno/worker"
)

type file struct {
	Name string           `json:"name"`
	Ref  protocol.DataRef `json:"ref"`
}

type query struct {
	Pattern string `json:"pattern"`
	Files   []file `json:"files"`
}

type matches struct {
	Count int              `json:"count"`
	Lines protocol.DataRef `json:"lines"` // each as NAME:NUMBER:TEXT
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := client.New(client.Options{})
	if err != nil {
		return err
	}
	defer server.Close()
	w := worker.New(server, worker.Options{Concurrency: runtime.NumCPU()})
	worker.Handle(w, "search", func(ctx context.Context, task worker.Task[query]) (matches, error) {
		return search(ctx, server, task.Input)
	})
	return w.Run(ctx)
}

// search streams from the store to the store, so neither the files nor the matches have to fit in memory.
func search(ctx context.Context, store protocol.DataStore, q query) (found matches, err error) {
	pattern, err := regexp.Compile(q.Pattern)
	if err != nil {
		return found, worker.Final("BAD_PATTERN", "%v", err)
	}
	lines, sink := io.Pipe()
	defer lines.Close()
	s := &searcher{store: store, pattern: pattern, out: bufio.NewWriter(sink)}
	go func() { sink.CloseWithError(s.searchAll(ctx, q.Files)) }()
	stored, err := store.PutData(ctx, lines)
	if err != nil {
		return found, err
	}
	return matches{s.count, stored.Ref}, nil
}

type searcher struct {
	store   protocol.DataStore
	pattern *regexp.Regexp
	out     *bufio.Writer
	count   int
}

func (s *searcher) searchAll(ctx context.Context, files []file) error {
	for _, f := range files {
		if err := s.searchFile(ctx, f); err != nil {
			return fmt.Errorf("searching %s: %w", f.Name, err)
		}
	}
	return s.out.Flush()
}

const longestLine = 64 << 20

func (s *searcher) searchFile(ctx context.Context, f file) error {
	data, err := s.store.GetData(ctx, f.Ref)
	if err != nil {
		return err
	}
	defer data.Close()
	lines := bufio.NewScanner(data)
	lines.Buffer(make([]byte, 64<<10), longestLine)
	for number := 1; lines.Scan(); number++ {
		if s.pattern.Match(lines.Bytes()) {
			s.count++
			if _, err := fmt.Fprintf(s.out, "%s:%d:%s\n", f.Name, number, lines.Bytes()); err != nil {
				return err
			}
		}
	}
	return lines.Err()
}
