// Package keeper starts the processes of a run and sees them out. It is a process
// of its own, so that the ending is the same when its launcher is killed: time to
// make hardware safe, then SIGTERM, then SIGKILL.
package keeper

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Subcommand is the hidden command of our own program that runs Serve.
const Subcommand = "keep"

// Job is one process to start.
type Job struct {
	Name    string
	Path    string
	Args    []string // with the program's name first
	Dir     string
	Environ []string // added to ours
	// Input, if set, is written to its standard input, which then stays open until the ending.
	Input string
}

// Event says that a job has started or exited.
type Event struct {
	Name    string
	PID     int
	Exited  bool
	Failure string // why it did not start, or how it exited if not with status 0
	Code    int    // its exit status, or -1
	Forced  bool   // it had been sent a signal by the keeper
}

type settings struct {
	Grace    time.Duration
	Terminal bool
	Heir     bool
	Orphans  []int // the process groups that an heir is left
}

// Keeper is the launcher's handle on the keeper process.
type Keeper struct {
	// Events is closed when the keeper has exited, and no job is left.
	Events <-chan Event
	orders io.WriteCloser
}

// Start starts a keeper, whose jobs write to our standard output and error. On a
// terminal their lines first clear any progress line.
func Start(grace time.Duration, terminal bool) (*Keeper, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	heir, legacy, err := startHeir(self)
	defer legacy.close()
	if err != nil {
		return nil, err
	}
	reports, reportsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, Subcommand)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdout, os.Stderr, []*os.File{reportsEnd, legacy.will, legacy.lastWord}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	orders, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err = errors.Join(err, reportsEnd.Close()); err != nil {
		return nil, errors.Join(err, reports.Close())
	}
	events := make(chan Event, 4096) // more than a run has, so that the keeper never waits for us
	go func() {
		defer close(events)
		running := map[string]int{}
		for decoder := json.NewDecoder(reports); ; {
			var event Event
			if decoder.Decode(&event) != nil {
				break
			}
			if running[event.Name] = event.PID; event.Exited {
				delete(running, event.Name)
			}
			events <- event
		}
		_, _ = cmd.Wait(), reports.Close()
		for name, pid := range running {
			events <- Event{Name: name, PID: pid, Exited: true, Code: -1, Failure: "the process that looks after it was killed"}
		}
		_ = heir.Wait()
	}()
	k := &Keeper{Events: events, orders: orders}
	k.send(settings{Grace: grace, Terminal: terminal})
	return k, nil
}

// A keeper that cannot be written to has died, which Events reports.
func (k *Keeper) send(order any) { _ = json.NewEncoder(k.orders).Encode(order) }

// Launch starts a job.
func (k *Keeper) Launch(job Job) { k.send(job) }

// Finish begins the ending. Read Events until it is closed.
func (k *Keeper) Finish() { _ = k.orders.Close() }
