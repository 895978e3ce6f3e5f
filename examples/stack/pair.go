package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/segno-flow/segno/startup"
)

// runIO writes the lines of all others, and reports what it can't write.
func runIO(ctx context.Context) error {
	reporter := &link{service: "logging"}
	write := func(line string) {
		if strings.ContainsAny(line, "\r\n") {
			reporter.send("io refuses %q, which is more than one line", line)
		} else {
			fmt.Println(time.Now().Format(time.TimeOnly), line)
		}
	}
	return serve(ctx, takeLines(write), startup.Member{
		Subscribe: reporter.subscribe,
		Changed:   reporter.follow,
		Consume: func(context.Context) error {
			reporter.send("this is only a test, from io")
			return nil
		},
	})
}

// runReporter words errors, its members' and the coordinator's, and writes them through io.
func runReporter(ctx context.Context) error {
	output := &link{service: "io"}
	report := func(line string) { output.send("ERROR: %s", strings.Join(strings.Fields(line), " ")) }
	return serve(ctx, takeLines(report), startup.Member{
		Subscribe: output.subscribe,
		Changed:   output.follow,
		Failed:    func(failure startup.Failure) { report(failure.String()) },
	})
}
