package main

import (
	"context"
	"os"
	"slices"
	"syscall"
)

func (r *rig) profilePath(process string) string { return r.Profile + "-" + process + ".prof" }

// profileSelf profiles the trial's own process, if profiles are wanted.
func (r *rig) profileSelf() error {
	if r.Profile == "" {
		return nil
	}
	finish, err := startBenchProfile(r.profilePath("process"))
	if err == nil {
		r.onStop(finish)
	}
	return err
}

// spawnProfiled is spawn for a program that has profiler.go in it.
func (r *rig) spawnProfiled(name string, env []string, program string, args ...string) error {
	path := r.profilePath(name)
	if r.Profile != "" {
		env = append(slices.Clip(env), benchProfileVariable+"="+path)
	}
	process, err := r.spawn(name, env, program, args...)
	if err != nil || r.Profile == "" {
		return err
	}
	r.onStop(func() error {
		if err := process.Signal(syscall.SIGUSR1); err != nil {
			return err
		}
		return await(context.Background(), "the profile of the "+name, func(context.Context) error {
			_, err := os.Stat(path)
			return err
		})
	})
	return nil
}
