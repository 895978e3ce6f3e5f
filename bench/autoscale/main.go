// Command autoscale compares Segno's policy with HPA's and a tuned KEDA's, in simulation. It exits with 1 if a target
// is missed. Its figures don't depend on the machine.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/segno-flow/segno/internal/autoscale/simulation"
	"github.com/segno-flow/segno/internal/autoscale/simulation/shapes"
)

// target bounds Segno's late tasks and worker-hours, as shares of HPA's.
type target struct{ late, hours float64 }

var (
	public   = []string{"Twitter_volume_AMZN.csv", "nyc_taxi.csv"}
	targets  = map[string]target{public[0]: {late: 0.25, hours: 1}, public[1]: {late: 1, hours: 0.85}}
	anyOther = target{late: 0.5, hours: 1}
)

func main() {
	folder := flag.String("traces", "../../shared/data/traces", "the folder of the public traces")
	generated := flag.Bool("shapes", true, "try the generated shapes too")
	options := simulation.Defaults()
	flag.Uint64Var(&options.Seed, "seed", options.Seed, "of arrivals, boots and shapes")
	flag.BoolVar(&options.Varied, "varied", false, "draw tasks' times from an exponential distribution")
	flag.BoolVar(&options.WholeBoots, "whole-boots", false, "pay for a cancelled boot to its end")
	flag.IntVar(&options.Pool.Max, "max", options.Pool.Max, "the most workers, for all policies")
	flag.Parse()

	c := comparison{options: options, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	fmt.Fprintln(c.table, "trace\tpeak load\tHPA late\thours\tpeak\tKEDA target\tlate\thours\tpeak\tSegno late\thours\tpeak\tlate/HPA\thours/HPA\torders/HPA\ttarget")
	var files []string
	for _, name := range public {
		files = append(files, filepath.Join(*folder, name))
	}
	for _, file := range append(files, flag.Args()...) {
		c.compare(filepath.Base(file), must(simulation.ReadTrace(file)), cmp.Or(targets[filepath.Base(file)], anyOther))
	}
	for i := 0; *generated && i < len(shapes.All); i++ {
		c.compare(shapes.All[i].Name, shapes.All[i].Trace(options.Seed), anyOther)
	}
	if c.table.Flush(); len(c.missed) > 0 {
		fmt.Fprintf(os.Stderr, "missed the target on %s\n", strings.Join(c.missed, ", "))
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	return value
}

type comparison struct {
	options simulation.Options
	table   *tabwriter.Writer
	missed  []string
}

func (c *comparison) run(trace *simulation.Trace, policy string, target float64) *simulation.Result {
	options := c.options
	options.Target = target
	return must(simulation.Run(context.Background(), trace, policy, options))
}

func (c *comparison) compare(name string, trace *simulation.Trace, goal target) {
	hpa, segno := c.run(trace, "hpa", 0), c.run(trace, "segno", 0)
	keda, tasksAWorker := c.tuneKEDA(trace, goal.hours*hpa.WorkerHours)
	verdict := "met"
	if float64(segno.Late) > goal.late*float64(hpa.Late) || segno.WorkerHours > goal.hours*hpa.WorkerHours {
		verdict, c.missed = fmt.Sprintf("MISSED, with %d late against %d", segno.Late, hpa.Late), append(c.missed, name)
	}
	fmt.Fprintf(c.table, "%s\t%.0f\t%s\t%.2f\t%s\t%s\t%.2f\t%.3f\t%.2f\t%.2f, %.2f: %s\n", name, c.options.Busy*trace.Peak(),
		cells(hpa), tasksAWorker, cells(keda), cells(segno), float64(segno.Late)/float64(max(hpa.Late, 1)), segno.WorkerHours/hpa.WorkerHours,
		float64(segno.Boots)/float64(max(hpa.Boots, 1)), goal.late, goal.hours, verdict)
}

func cells(r *simulation.Result) string {
	return fmt.Sprintf("%.3f%%\t%.0f\t%d", r.LatePercent, r.WorkerHours, r.MostWorkers)
}

// tuneKEDA searches, with hindsight, for the highest target at which KEDA spends all the hours that Segno may.
func (c *comparison) tuneKEDA(trace *simulation.Trace, hours float64) (result *simulation.Result, tasksAWorker float64) {
	low, high := 0.4, 6.0
	for range 8 {
		middle := math.Sqrt(low * high)
		if tried := c.run(trace, "keda", middle); tried.WorkerHours >= hours {
			low, result = middle, tried
		} else {
			high = middle
		}
	}
	if result == nil {
		result = c.run(trace, "keda", low)
	}
	return result, low
}
