// Package seaweed runs a real S3 server, SeaweedFS, for tests and benchmarks. It listens only on loopback.
package seaweed

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/testenv"
)

// The program to look for, and the bucket and keys of every such server.
const (
	Program   = "weed"
	Bucket    = "segno"
	AccessKey = "access-key-for-tests"
	SecretKey = "secret-key-for-tests"
)

const startTimeout = 90 * time.Second

const identities = `{"identities": [{"name": "tests", "actions": ["Admin", "Read", "Write", "List"],
	"credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}]}`

// Server is a running SeaweedFS with one bucket.
type Server struct {
	Address string // of its S3 API
	process *exec.Cmd
	exited  chan struct{}
}

// Start starts a server that keeps everything in a folder, and waits until it takes files.
func Start(program, folder string) (*Server, error) {
	config := filepath.Join(folder, "identities.json")
	if err := os.WriteFile(config, []byte(identities), 0o600); err != nil {
		return nil, err
	}
	ports, err := freePorts("master.port", "master.port.grpc", "volume.port", "volume.port.grpc",
		"filer.port", "filer.port.grpc", "s3.port", "s3.port.grpc")
	if err != nil {
		return nil, err
	}
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-volume.max=64", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=" + config, "-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	for flag, port := range ports {
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
	}
	s := &Server{Address: fmt.Sprint("127.0.0.1:", ports["s3.port"]), process: exec.Command(program, args...), exited: make(chan struct{})}
	var log strings.Builder
	s.process.Dir, s.process.Stderr = folder, &log
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = s.process.Wait() // it only ever ends by a kill or a failure, which its log explains
		close(s.exited)
	}()
	if err := s.awaitReady(ports["filer.port"]); err != nil {
		s.Close()
		return nil, fmt.Errorf("start SeaweedFS: %w\n%s", err, log.String())
	}
	return s, nil
}

func freePorts(names ...string) (map[string]int, error) {
	ports := map[string]int{}
	for _, name := range names {
		address, err := testenv.FreeAddress()
		if err != nil {
			return nil, err
		}
		ports[name] = int(netip.MustParseAddrPort(address).Port())
	}
	return ports, nil
}

// awaitReady makes the bucket by writing a file to it, which also shows that there is a volume to write to.
func (s *Server) awaitReady(filerPort int) error {
	file := fmt.Sprintf("http://127.0.0.1:%d/buckets/%s/ready", filerPort, Bucket)
	deadline := time.After(startTimeout)
	for tick := time.Tick(50 * time.Millisecond); !succeeds(http.MethodGet, "http://"+s.Address+"/status") || !succeeds(http.MethodPut, file); {
		select {
		case <-tick:
		case <-s.exited:
			return errors.New("it ended")
		case <-deadline:
			return fmt.Errorf("it was not ready within %v", startTimeout)
		}
	}
	return nil
}

func succeeds(method, url string) bool {
	request, err := http.NewRequest(method, url, strings.NewReader("ready"))
	if err != nil {
		return false
	}
	response, err := (&http.Client{Timeout: startTimeout}).Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusMultipleChoices
}

// URL names a prefix of the bucket, as --data takes it.
func (s *Server) URL(prefix string) string {
	return "s3://" + Bucket + "/" + prefix + "?region=us-east-1&endpoint=http://" + s.Address
}

// Environment has the keys, for a process that uses the bucket.
func Environment() []string {
	return []string{"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN="}
}

// Close kills the server.
func (s *Server) Close() {
	_ = s.process.Process.Kill() // it may have ended already
	<-s.exited
}
