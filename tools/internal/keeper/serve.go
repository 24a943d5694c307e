package keeper

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/vsm/vsm/hal/sim"
)

// The descriptors that Start hands to a keeper.
const (
	reportsFD = 3 + iota
	willFD
	lastWordFD
)

type keeper struct {
	grace   time.Duration
	reports *json.Encoder
	legacy  legacy
	output  *output
	names   map[int]string      // of the jobs that run, by process id
	groups  map[int]bool        // that may have a member
	inputs  map[string]*os.File // the latest of each job that has one
	forced  bool
}

// Serve is the keeper process. It starts what its standard input names, and
// begins the ending when that closes, for whatever reason.
func Serve() error {
	orders := json.NewDecoder(os.Stdin)
	var s settings
	if err := orders.Decode(&s); err != nil {
		return fmt.Errorf("this command is for vsm's own use: %w", err)
	}
	k := &keeper{grace: s.Grace, output: newOutput(s.Terminal), names: map[int]string{}, groups: map[int]bool{}, inputs: map[string]*os.File{}}
	for _, group := range s.Orphans {
		k.groups[group] = true
	}
	if !s.Heir {
		k.reports = json.NewEncoder(inherit(reportsFD))
		k.legacy = legacy{will: inherit(willFD), lastWord: inherit(lastWordFD)}
	}
	// Orphans come to us, so that a group is seen to empty even under a lax init.
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	// Caught, not ignored: jobs would inherit an ignored signal.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)

	jobs := make(chan Job)
	go func() {
		defer close(jobs)
		for {
			var job Job
			if orders.Decode(&job) != nil {
				return
			}
			jobs <- job
		}
	}()
	for open := true; open; {
		var job Job
		select {
		case job, open = <-jobs:
			if open {
				k.start(job)
			}
		case <-exits:
			k.reap()
		}
	}
	for _, input := range k.inputs {
		_ = input.Close()
	}
	k.seeOut()
	k.output.drain()
	sim.Sweep()
	_, _ = k.legacy.lastWord.WriteString("\n") // an heir has nobody to tell
	return nil
}

// inherit takes a descriptor that no job is to have.
func inherit(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "")
}

// Nobody may be listening, which changes nothing.
func (k *keeper) report(event Event) { _ = k.reports.Encode(event) }

func (k *keeper) start(job Job) {
	pid, err := k.spawn(job)
	if err != nil {
		k.report(Event{Name: job.Name, Exited: true, Code: -1, Failure: fmt.Sprintf("cannot start %s: %v", job.Path, err)})
		return
	}
	k.names[pid], k.groups[pid] = job.Name, true
	k.bequeath()
	k.report(Event{Name: job.Name, PID: pid})
}

func (k *keeper) spawn(job Job) (pid int, err error) {
	cmd := &exec.Cmd{
		Path: job.Path, Args: job.Args, Dir: job.Dir,
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	cmd.Env = append(cmd.Environ(), job.Environ...)
	for from, to := range map[*io.Writer]*os.File{&cmd.Stdout: os.Stdout, &cmd.Stderr: os.Stderr} {
		pipe, err := k.output.pipe(job.Name, to)
		if err != nil {
			return 0, err
		}
		defer func() { _ = pipe.Close() }()
		*from = pipe
	}
	if job.Input != "" {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		defer func() { _ = theirs.Close() }()
		_ = k.inputs[job.Name].Close() // of a gateway that is started again
		cmd.Stdin, k.inputs[job.Name] = theirs, ours
		go func() { _, _ = ours.WriteString(job.Input) }() // a job that does not read it fails by itself
	}
	if err := cmd.Start(); err != nil {
		return 0, cmp.Or(errors.Unwrap(err), err)
	}
	pid = cmd.Process.Pid
	return pid, cmd.Process.Release() // reap waits for it
}

func (k *keeper) reap() {
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			break
		}
		if name, ours := k.names[pid]; ours {
			delete(k.names, pid)
			k.report(Event{Name: name, PID: pid, Exited: true, Failure: describe(status), Code: status.ExitStatus(), Forced: k.forced})
		}
	}
	// An empty group's id may be given to a stranger, so forget it at once.
	before := len(k.groups)
	maps.DeleteFunc(k.groups, func(group int, _ bool) bool { return syscall.Kill(-group, 0) == syscall.ESRCH })
	if len(k.groups) < before {
		k.bequeath()
	}
}

func describe(status syscall.WaitStatus) string {
	switch {
	case status.Signaled():
		return "killed by " + unix.SignalName(status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Sprintf("exit status %d", status.ExitStatus())
	}
	return ""
}

// findGroups adds the groups that jobs have made for themselves, as timeout does.
func (k *keeper) findGroups(parent int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			child, _ := strconv.Atoi(field)
			if group, err := syscall.Getpgid(child); err == nil && child > 0 && group != syscall.Getpgrp() {
				k.groups[group] = true
				k.findGroups(child)
			}
		}
	}
}

// seeOut waits for the groups to empty, and insists more after each grace.
// Signal 0 only asks whether any is left.
func (k *keeper) seeOut() {
	for _, next := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, 0} {
		for began := time.Now(); time.Since(began) < k.grace; time.Sleep(2 * time.Millisecond) {
			if !k.signal(0) {
				return
			}
		}
		k.signal(next)
	}
}

func (k *keeper) signal(signal syscall.Signal) (left bool) {
	k.reap()
	if signal != 0 || len(k.groups) == 0 {
		for _, parent := range append(slices.Collect(maps.Keys(k.groups)), os.Getpid()) { // an heir's are not its children
			k.findGroups(parent)
		}
	}
	k.forced = k.forced || signal != 0
	for group := range k.groups {
		_ = syscall.Kill(-group, signal)
	}
	return len(k.groups) > 0
}
