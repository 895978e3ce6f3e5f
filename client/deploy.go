package client

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/protocol"
)

// DeployFlow deploys a flow that was built in Go, to a client's server or to an embedded engine.
func DeployFlow(ctx context.Context, to protocol.Service, f *flow.Flow) (*protocol.Deployment, error) {
	source, err := f.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("write the flow %s as JSON: %w", f.Name, err)
	}
	return to.Deploy(ctx, protocol.DeployRequest{Source: string(source), JSON: true, File: f.Name})
}

// DeployFiles deploys flow files, and folders as [DeployFS] does. A file whose name ends in .json holds the JSON
// form. It stops at the first failure, and returns what was deployed until then.
func DeployFiles(ctx context.Context, to protocol.Service, paths ...string) ([]protocol.Deployment, error) {
	flows, err := ReadFiles(paths...)
	if err != nil {
		return nil, err
	}
	return deployAll(ctx, to, flows)
}

// ReadFiles reads what [DeployFiles] would deploy.
func ReadFiles(paths ...string) ([]protocol.DeployRequest, error) {
	var flows []protocol.DeployRequest
	for _, path := range paths {
		found, err := readPath(path)
		if err != nil {
			return nil, err
		}
		flows = append(flows, found...)
	}
	return flows, nil
}

// Parse reads the flow of a deploy, in either form.
func Parse(req protocol.DeployRequest) (*flow.Flow, error) {
	if req.JSON {
		return flow.ParseJSON(req.File, []byte(req.Source))
	}
	return flow.Parse(req.File, []byte(req.Source))
}

// DeployFS deploys each file named *.flow or *.flow.json in a tree, such as an embed.FS, leaving out hidden files
// and folders. It stops at the first failure, and returns what was deployed until then.
func DeployFS(ctx context.Context, to protocol.Service, tree fs.FS) ([]protocol.Deployment, error) {
	flows, err := readTree(tree, "")
	if err != nil {
		return nil, err
	}
	return deployAll(ctx, to, flows)
}

func deployAll(ctx context.Context, to protocol.Service, flows []protocol.DeployRequest) ([]protocol.Deployment, error) {
	var deployed []protocol.Deployment
	for _, req := range flows {
		deployment, err := to.Deploy(ctx, req)
		if err != nil {
			if !strings.Contains(err.Error(), req.File) {
				err = fmt.Errorf("%s: %w", req.File, err)
			}
			return deployed, err
		}
		deployed = append(deployed, *deployment)
	}
	return deployed, nil
}

func readPath(path string) ([]protocol.DeployRequest, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return readTree(os.DirFS(path), path)
	}
	req, err := readFlow(file, path)
	return []protocol.DeployRequest{req}, err
}

func readTree(tree fs.FS, root string) (flows []protocol.DeployRequest, err error) {
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.ToLower(entry.Name())
		hidden := path != "." && strings.HasPrefix(name, ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || filepath.Ext(strings.TrimSuffix(name, ".json")) != ".flow" {
			return nil
		}
		file, err := tree.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		req, err := readFlow(file, filepath.Join(root, path))
		flows = append(flows, req)
		return err
	})
	if err == nil && len(flows) == 0 {
		err = fmt.Errorf("%s holds no files named *.flow or *.flow.json", filepath.Clean(root))
	}
	return flows, err
}

func readFlow(file io.Reader, name string) (protocol.DeployRequest, error) {
	source, err := io.ReadAll(io.LimitReader(file, protocol.MaxFlowSize+1))
	if len(source) > protocol.MaxFlowSize {
		err = protocol.Errorf(protocol.TooLarge, "%s is larger than the %d MiB that a flow may have", name, protocol.MaxFlowSize>>20)
	}
	return protocol.DeployRequest{Source: string(source), JSON: strings.EqualFold(filepath.Ext(name), ".json"), File: name}, err
}
