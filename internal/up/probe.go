package up

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/internal/supervise"
)

const (
	firstProbePause = 10 * time.Millisecond
	maxComplaint    = 200
)

// awaitReady asks until the program is ready. If ctx ends first, it returns the last complaint.
func (s *slot) awaitReady(ctx context.Context, env []string) (complaint error) {
	ready, began, said := s.program.Ready, time.Now(), false
	for delay := min(firstProbePause, ready.Interval); ; delay = min(2*delay, ready.Interval) {
		trying, cancel := context.WithTimeout(ctx, ready.Timeout)
		err := s.probe(trying, env)
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			complaint = err
		}
		if complaint != nil && !said && time.Since(began) > reminder {
			said = true
			s.note(s.label, "is not ready yet: %v", complaint)
		}
		if !pause.For(ctx, delay) {
			return complaint
		}
	}
}

func (s *slot) probe(ctx context.Context, env []string) error {
	switch ready := s.program.Ready; {
	case ready.TCP != "":
		return probeTCP(ctx, ready.TCP)
	case ready.HTTP != "":
		return probeHTTP(ctx, ready.HTTP)
	}
	return s.probeCommand(ctx, env)
}

func probeTCP(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		conn.Close()
	}
	return err
}

// probeClient uses no proxy, and takes a redirect for an answer.
var probeClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func probeHTTP(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return nil
}

func (s *slot) probeCommand(ctx context.Context, env []string) error {
	cmd, said := s.command(s.program.Ready.Command, env), &beginning{}
	cmd.Stdout, cmd.Stderr = said, said
	process, err := supervise.Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { process.Stop(0) })()
	exit := process.Wait()
	if end := endingOf(exit); exit.Stopped {
		return fmt.Errorf("its probe did not end within %v", s.program.Ready.Timeout)
	} else if end.failed {
		return errors.New(strings.TrimSuffix(fmt.Sprintf("its probe %s: %s", end.how, bytes.TrimSpace(said.text)), ": "))
	}
	return nil
}

// beginning keeps the first of what is written to it.
type beginning struct {
	mu   sync.Mutex
	text []byte
}

func (b *beginning) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p[:min(len(p), maxComplaint-len(b.text))]...)
	return len(p), nil
}
