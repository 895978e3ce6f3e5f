package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"
)

// The steps of these arrangements use nothing of Segno's but its HTTP protocol.

// plainWorker is the simplest worker: each of its threads reports one task and claims one in each call.
type plainWorker struct {
	Threads int    `arg:""`
	URL     string `arg:""`
}

type plainCall struct {
	Worker  string        `json:"worker"`
	Queues  []string      `json:"queues"`
	Max     int           `json:"max"`
	Wait    string        `json:"wait"`
	Results []plainResult `json:"results"`
}

type plainResult struct {
	Token  string  `json:"token"`
	Output payload `json:"output"`
}

type plainAnswer struct {
	Tasks []struct {
		Token string    `json:"token"`
		Input stepInput `json:"input"`
	} `json:"tasks"`
}

func (w plainWorker) Run(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: w.Threads, DisableCompression: true}}
	group, working := errgroup.WithContext(ctx)
	for i := range w.Threads {
		group.Go(func() error { return w.work(working, client, "plain-"+strconv.Itoa(i)) })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (w plainWorker) work(ctx context.Context, client *http.Client, name string) error {
	call := plainCall{Worker: name, Queues: []string{segnoName}, Max: 1, Wait: "10s"}
	for {
		answer, err := w.post(ctx, client, &call)
		if err != nil {
			return err
		}
		call.Results = call.Results[:0]
		for _, task := range answer.Tasks {
			call.Results = append(call.Results, plainResult{task.Token, task.Input.next()})
		}
	}
}

func (w plainWorker) post(ctx context.Context, client *http.Client, call *plainCall) (answer plainAnswer, err error) {
	body, err := json.Marshal(call)
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL+"/v1/work", bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("SEGNO_TOKEN"))
	response, err := client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(response.Body)
		return answer, fmt.Errorf("the server answered %s: %s", response.Status, problem)
	}
	err = json.UnmarshalRead(response.Body, &answer)
	return answer, err
}

// stepService is the service that sync tasks call.
type stepService struct {
	Address string `arg:""`
}

func (s stepService) Run(ctx context.Context) error {
	server := &http.Server{Addr: s.Address, ReadHeaderTimeout: patience, Handler: http.HandlerFunc(serveStep)}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func serveStep(w http.ResponseWriter, r *http.Request) {
	var input stepInput
	if err := json.UnmarshalRead(r.Body, &input); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_ = json.MarshalWrite(w, input.next()) // it fails only if Segno has hung up
}

var byPlainWorker = steps{task: workerTask, after: func(rig *rig, env, urls []string) error {
	return rig.spawnProfiled("worker", env, rig.Self, "role", "plain-worker", strconv.Itoa(rig.InFlight), urls[0])
}}

var byService = steps{
	task: `sync %s(call = "POST steps/next")`,
	before: func(ctx context.Context, rig *rig, address string) ([]string, error) {
		if err := rig.spawnProfiled("service", nil, rig.Self, "role", "step-service", address); err != nil {
			return nil, err
		}
		return []string{"--service", "steps=http://" + address}, awaitListening(ctx, "the service", address)
	},
}

func awaitListening(ctx context.Context, who, address string) error {
	return await(ctx, who+" to listen", func(context.Context) error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}
