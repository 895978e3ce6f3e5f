//go:build unix

// Command data sends a large file into the data store and out again through the segno binary, on a folder and on
// S3, and exits 1 if that adds too much to the memory of the server or of a command. It needs SeaweedFS's weed.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"

	"github.com/segno-flow/segno/bench/internal/process"
	"github.com/segno-flow/segno/internal/blob/seaweed"
	"github.com/segno-flow/segno/protocol"
)

const megabyte, addedTarget = 1e6, 100

var (
	size   = flag.Int64("mb", 2148, "the size of the file, in megabytes")
	parent = flag.String("dir", "", "where to make a temporary folder, which needs room for seven times the file")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	weed, err := exec.LookPath(seaweed.Program)
	if err != nil {
		return fmt.Errorf("install SeaweedFS: %w", err)
	}
	dir, err := os.MkdirTemp(*parent, "segno-data-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	r, err := prepare(dir)
	if err != nil {
		return err
	}
	s3, err := seaweed.Start(weed, r.dir)
	if err != nil {
		return err
	}
	defer s3.Close()

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "store\tprocess\tMB/s\tCPU s\tpeak MB\tadded MB\ttarget")
	missed := errors.Join(r.report(table, "folder", filepath.Join(r.dir, "folder")), r.report(table, "s3", s3.URL("bench")))
	return errors.Join(table.Flush(), missed)
}

// rig is the binary and two files. What the large one adds is its peak less that of the small one.
type rig struct {
	dir, segno   string
	small, large sample
}

type sample struct {
	path string
	ref  protocol.DataRef
}

func prepare(dir string) (r rig, err error) {
	if r.dir, err = filepath.Abs(dir); err != nil {
		return r, err
	}
	if r.segno, err = process.BuildSegno(r.dir); err != nil {
		return r, err
	}
	if r.small, err = generate(filepath.Join(r.dir, "small"), 1); err == nil {
		r.large, err = generate(filepath.Join(r.dir, "large"), *size*megabyte)
	}
	return r, err
}

func generate(path string, size int64) (sample, error) {
	file, err := os.Create(path)
	if err != nil {
		return sample{}, err
	}
	hash := sha256.New()
	_, err = io.CopyN(io.MultiWriter(file, hash), rand.NewChaCha8([32]byte{}), size)
	return sample{path, protocol.DataRef(hash.Sum(nil))}, errors.Join(err, file.Sync(), file.Close())
}

func (r rig) report(table io.Writer, store, place string) (missed error) {
	base, err := r.trial(place, r.small)
	if err != nil {
		return fmt.Errorf("%s: %w", store, err)
	}
	loaded, err := r.trial(place, r.large)
	if err != nil {
		return fmt.Errorf("%s: %w", store, err)
	}
	for i, u := range loaded {
		speed, added := "", (u.Peak-base[i].Peak)/megabyte
		if u.Wall > 0 {
			speed = fmt.Sprintf("%.0f", float64(*size)/u.Wall.Seconds())
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%.0f\t%.0f\t%d\n", store, u.name, speed, u.CPU.Seconds(), u.Peak/megabyte, added, addedTarget)
		if added >= addedTarget {
			missed = errors.Join(missed, fmt.Errorf("%s on %s misses its target", u.name, store))
		}
	}
	return missed
}
