package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/segno-flow/segno/internal/autoscale"
	"github.com/segno-flow/segno/internal/autoscale/simulation"
	"github.com/segno-flow/segno/internal/render"
)

type simulateCommand struct {
	Trace  string `required:"" placeholder:"CSV" help:"Load over time, as rows of timestamp,value."`
	Policy string `default:"segno" enum:"segno,hpa,keda" help:"segno, hpa or keda."`
	Target string `placeholder:"N" help:"For hpa, the utilisation (default: 75%); for keda, the tasks for each worker, waiting or in hand (default: 1)."`
	Rules  string `placeholder:"FILE" help:"Take the pool's settings and rules from a rules file. Flags win over it."`
	Pool   string `placeholder:"NAME" help:"Which pool of that file, if it has several."`

	Busy       *float64       `placeholder:"20" help:"The mean number of busy workers to which the trace is scaled."`
	Task       *time.Duration `placeholder:"60s" help:"How long a task takes."`
	Varied     bool           `help:"Draw tasks' times from an exponential distribution with that mean."`
	BootMin    *time.Duration `placeholder:"2m" help:"The shortest time to boot."`
	BootMax    *time.Duration `placeholder:"5m" help:"The longest."`
	WholeBoots bool           `help:"Pay for a cancelled boot to its end, as for a machine that can't be stopped sooner."`
	Wait       *time.Duration `placeholder:"60s" help:"A task that waits longer is late."`
	Min        *int           `placeholder:"1" help:"The fewest workers."`
	Max        *int           `placeholder:"10000" help:"The most."`
	Seed       *uint64        `placeholder:"1" help:"Of the random arrivals and boots."`

	SVG  string `name:"svg" placeholder:"FILE" help:"Draw workers, load and late tasks."`
	JSON bool   `help:"Print {latePercent, workerHours}."`
}

func (*simulateCommand) Help() string {
	return `Tasks arrive by chance, at a rate that follows the trace. Workers are paid for while they boot and drain.

Examples:

	segno autoscale simulate --trace load.csv --svg segno.svg
	segno autoscale simulate --trace load.csv --policy hpa --target 60%`
}

func (c *simulateCommand) Run(ctx context.Context) error {
	options := simulation.Defaults()
	if err := c.readPool(&options); err != nil {
		return err
	}
	if err := c.override(&options); err != nil {
		return usageError{err}
	}
	trace, err := simulation.ReadTrace(c.Trace)
	if err != nil {
		return err
	}
	for _, note := range trace.Notes {
		fmt.Fprintf(os.Stderr, "segno: %s: %s\n", render.Line(c.Trace), note)
	}
	result, err := simulation.Run(ctx, trace, c.Policy, options)
	if err == nil && c.SVG != "" {
		err = os.WriteFile(c.SVG, result.SVG(c.Policy), 0o666)
	}
	if err != nil {
		return err
	} else if c.JSON {
		return render.JSON(os.Stdout, result)
	}
	_, err = fmt.Printf("%s on %d tasks in %.1f days\nlate          %.3f%% (%d waited over %s)\nworker-hours  %.1f (%.0f%% busy)\nworkers       at most %d, %d boots\n",
		c.Policy, result.Tasks, trace.Length().Hours()/24, result.LatePercent, result.Late, options.Late,
		result.WorkerHours, 100*result.BusyHours/max(result.WorkerHours, 1e-9), result.MostWorkers, result.Boots)
	return err
}

func (c *simulateCommand) readPool(options *simulation.Options) error {
	if c.Rules == "" && c.Pool != "" {
		return usageError{errors.New("--pool names a pool of the file in --rules")}
	} else if c.Rules == "" {
		return nil
	}
	pools, err := autoscale.ReadRules(c.Rules, autoscale.Surroundings{})
	if err != nil {
		return err
	}
	if pools = slices.DeleteFunc(pools, func(p *autoscale.Pool) bool { return c.Pool != "" && p.Name != c.Pool }); len(pools) != 1 {
		return usageError{fmt.Errorf("name one of the pools of %s with --pool", c.Rules)}
	}
	options.Pool, options.Late = pools[0].Settings, cmp.Or(pools[0].Wait, options.Late)
	return nil
}

func (c *simulateCommand) override(o *simulation.Options) (err error) {
	o.Busy, o.Task, o.Varied, o.Seed = *cmp.Or(c.Busy, &o.Busy), *cmp.Or(c.Task, &o.Task), c.Varied, *cmp.Or(c.Seed, &o.Seed)
	o.BootMin, o.BootMax = *cmp.Or(c.BootMin, new(min(o.BootMin, *cmp.Or(c.BootMax, &o.BootMax)))), *cmp.Or(c.BootMax, new(max(o.BootMax, *cmp.Or(c.BootMin, &o.BootMin))))
	o.WholeBoots = c.WholeBoots
	o.Pool.Min, o.Pool.Max = *cmp.Or(c.Min, &o.Pool.Min), *cmp.Or(c.Max, &o.Pool.Max)
	if o.Late = *cmp.Or(c.Wait, &o.Late); o.Pool.Wait > 0 {
		o.Pool.Wait = o.Late
	}
	if c.Target != "" {
		number, percent := strings.CutSuffix(c.Target, "%")
		o.Target, err = strconv.ParseFloat(number, 64)
		if c.Policy == "hpa" && (percent || o.Target > 1) {
			o.Target /= 100
		}
		if err != nil || !(o.Target > 0) || c.Policy == "segno" || c.Policy == "hpa" && o.Target > 1 || c.Policy == "keda" && percent {
			return errors.New("--target is a utilisation like 60% for hpa, or a number of tasks like 0.8 for keda; segno's target is --wait")
		}
	}
	return o.Check()
}
