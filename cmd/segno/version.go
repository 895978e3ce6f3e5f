package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/segno-flow/segno/internal/render"
)

// version is set when a release is built. Otherwise it is the one that Go has recorded.
var version string

type versionCommand struct {
	JSON bool `help:"Print it as JSON."`
}

func (*versionCommand) Help() string { return example("version") }

func (c *versionCommand) Run() error {
	about := struct {
		Version  string `json:"version"`
		Go       string `json:"go"`
		Platform string `json:"platform"`
	}{version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if build, known := debug.ReadBuildInfo(); known {
		about.Version = cmp.Or(version, build.Main.Version)
	}
	if c.JSON {
		return render.JSON(os.Stdout, about)
	}
	_, err := fmt.Printf("segno %s, built with %s for %s\n", about.Version, about.Go, about.Platform)
	return err
}
