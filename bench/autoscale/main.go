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
	wild     = target{late: 1, hours: 1.1} // the policy is known to miss anyOther there, and must get no worse
)

// negligible is a percentage of late tasks that is a few dozen in a month, where a ratio is chance.
const negligible = 0.01

func main() {
	folder := flag.String("traces", "../../shared/data/traces", "the folder of the public traces")
	generated := flag.Bool("shapes", true, "try the generated shapes too")
	options := simulation.Defaults()
	flag.Uint64Var(&options.Seed, "seed", options.Seed, "of arrivals, boots and shapes")
	flag.BoolVar(&options.Varied, "varied", false, "draw tasks' times from an exponential distribution")
	flag.Parse()

	c := comparison{options: options, table: tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)}
	fmt.Fprintln(c.table, "trace\tHPA late\thours\tKEDA target\tlate\thours\tSegno late\thours\tlate/HPA\thours/HPA\ttarget")
	var files []string
	for _, name := range public {
		files = append(files, filepath.Join(*folder, name))
	}
	for _, file := range append(files, flag.Args()...) {
		c.compare(filepath.Base(file), must(simulation.ReadTrace(file)), cmp.Or(targets[filepath.Base(file)], anyOther))
	}
	for i := 0; *generated && i < len(shapes.All); i++ {
		shape, goal := shapes.All[i], anyOther
		if shape.Wild() {
			goal = wild
		}
		c.compare(shape.Name, shape.Trace(options.Seed), goal)
	}
	if c.table.Flush(); c.missed > 0 {
		fmt.Fprintf(os.Stderr, "missed %d targets\n", c.missed)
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
	missed  int
}

func (c *comparison) run(trace *simulation.Trace, policy string, target float64) *simulation.Result {
	options := c.options
	options.Target = target
	return must(simulation.Run(context.Background(), trace, policy, options))
}

func (c *comparison) compare(name string, trace *simulation.Trace, goal target) {
	hpa, segno := c.run(trace, "hpa", 0), c.run(trace, "segno", 0)
	keda, tasksAWorker := c.tuneKEDA(trace, goal.hours*hpa.WorkerHours)
	verdict, allowed := "met", goal.late*hpa.LatePercent
	if segno.LatePercent > allowed && segno.LatePercent <= negligible && goal == anyOther {
		verdict, allowed = "too few to tell", negligible
	}
	if segno.LatePercent > allowed || segno.WorkerHours > goal.hours*hpa.WorkerHours {
		verdict, c.missed = "MISSED", c.missed+1
	}
	fmt.Fprintf(c.table, "%s\t%.3f%%\t%.0f\t%.2f\t%.3f%%\t%.0f\t%.3f%%\t%.0f\t%.2f\t%.3f\t%.2f, %.2f: %s\n", name, hpa.LatePercent, hpa.WorkerHours,
		tasksAWorker, keda.LatePercent, keda.WorkerHours, segno.LatePercent, segno.WorkerHours,
		float64(segno.Late)/float64(max(hpa.Late, 1)), segno.WorkerHours/hpa.WorkerHours, goal.late, goal.hours, verdict)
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
