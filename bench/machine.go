package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"
)

// machine describes the hardware. What comes from /proc is absent on other systems than Linux.
type machine struct {
	CPU         string  `json:"cpu,omitzero"`
	Cores       int     `json:"cores"`
	MemoryBytes int64   `json:"memoryBytes,omitzero"`
	LoadAverage string  `json:"loadAverage,omitzero"` // before the first trial
	SyncMillis  float64 `json:"syncMillis"`
	Platform    string  `json:"platform"`
	Go          string  `json:"go"`
	Postgres    string  `json:"postgres,omitzero"`
}

func describeMachine(dir string) (machine, error) {
	kibibytes, _ := strconv.ParseInt(fromProc("meminfo", `MemTotal:\s*(\d+)`), 10, 64)
	sync, err := medianSync(filepath.Join(dir, "sync"))
	return machine{
		CPU:         fromProc("cpuinfo", `model name\s*: (.*)`),
		Cores:       runtime.GOMAXPROCS(0),
		MemoryBytes: kibibytes << 10,
		LoadAverage: fromProc("loadavg", `(\S+)`),
		SyncMillis:  millis(sync),
		Platform:    runtime.GOOS + "/" + runtime.GOARCH,
		Go:          runtime.Version(),
	}, err
}

func fromProc(file, pattern string) string {
	text, _ := os.ReadFile("/proc/" + file)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

// medianSync times appending a page and syncing it, the least that a commit costs.
func medianSync(path string) (time.Duration, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	page, times := make([]byte, 4096), make([]time.Duration, 101)
	for i := range times {
		start := time.Now()
		_, err := file.Write(page)
		if err := errors.Join(err, file.Sync()); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func (m machine) String() string {
	text := fmt.Sprintf("%s, %s, %d cores, fsync in %.2f ms", m.Platform, m.Go, m.Cores, m.SyncMillis)
	if m.MemoryBytes > 0 {
		text += fmt.Sprintf("\n%.0f GiB, load %s at the start, CPU: %s", float64(m.MemoryBytes)/(1<<30), m.LoadAverage, m.CPU)
	}
	if m.Postgres != "" {
		text += "\nPostgreSQL " + m.Postgres
	}
	return text
}
