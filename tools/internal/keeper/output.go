package keeper

import (
	"bufio"
	"bytes"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// output copies the jobs' output to ours a line at a time, each behind its name.
type output struct {
	clearLine string
	mu        sync.Mutex
	copying   sync.WaitGroup
	pipes     sync.Map // of those that are open, as keys
}

func newOutput(terminal bool) *output {
	if terminal {
		return &output{clearLine: "\r\x1b[K"}
	}
	return &output{}
}

// pipe returns the end that a job writes to.
func (o *output) pipe(name string, to *os.File) (*os.File, error) {
	from, end, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o.pipes.Store(from, nil)
	o.copying.Go(func() {
		defer func() { _ = from.Close() }()
		defer o.pipes.Delete(from)
		for lines := bufio.NewReaderSize(from, 64<<10); ; {
			line, err := lines.ReadSlice('\n') // a longer line is folded
			if len(line) > 0 {
				o.print(to, name, bytes.TrimSuffix(line, []byte("\n")))
			}
			if err != nil && err != bufio.ErrBufferFull {
				return
			}
		}
	})
	return end, nil
}

// print ignores errors: a job must go on even when nobody reads its output.
func (o *output) print(to *os.File, name string, line []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.clearLine != "" {
		_, _ = os.Stderr.WriteString(o.clearLine)
	}
	_, _ = to.WriteString("[" + name + "] " + string(line) + "\n")
}

// drain copies what is left. Every job is gone, so a pipe that stays open was handed
// to some other process.
func (o *output) drain() {
	for key := range o.pipes.Range {
		if pipe := key.(*os.File); !hungUp(pipe) {
			_ = pipe.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
		}
	}
	o.copying.Wait()
}

func hungUp(pipe *os.File) (closed bool) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			fds := []unix.PollFd{{Fd: int32(fd)}}
			_, _ = unix.Poll(fds, 0)
			closed = fds[0].Revents&unix.POLLHUP != 0
		})
	}
	return closed
}
