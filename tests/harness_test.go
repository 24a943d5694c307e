// Package tests runs whole rigs: in separate processes through the vsm command,
// and in one process over real sockets.
package tests

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vsm/vsm/node/server"
)

// patience bounds every wait. It is far above what a loaded machine needs.
const patience = 60 * time.Second

var binDir string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	var err error
	if binDir, err = os.MkdirTemp("", "vsm-tests"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	build := exec.Command("go", "build", raceFlag(), "-tags", "netgo,osusergo", "-o", binDir+"/", "../tools/vsm", "./internal/testmodel", "../examples/...")
	if out, err := build.CombinedOutput(); err != nil {
		panic(string(out))
	}
	if err := os.Chmod(binDir, 0o755); err != nil {
		panic(err)
	}
	if err := os.Setenv("PATH", binDir+":"+os.Getenv("PATH")); err != nil {
		panic(err)
	}
	return watchForRaces(m.Run)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("this needs %s", program)
		}
	}
}

func needCgo(t testing.TB) {
	t.Helper()
	if enabled, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); string(enabled) != "1\n" {
		t.Skip("this needs cgo")
	}
}

// process is a program under test. Its output goes to a file, which outlives it.
type process struct {
	t      testing.TB
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func start(t testing.TB, args ...string) *process { return startWith(t, func(*exec.Cmd) {}, args...) }

func startWith(t testing.TB, adjust func(*exec.Cmd), args ...string) *process {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*patience+*soak)
	p := &process{t: t, cmd: exec.CommandContext(ctx, args[0], args[1:]...), log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	file, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	p.cmd.Stdout, p.cmd.Stderr = file, file
	adjust(p.cmd)
	must(t, p.cmd.Start())
	must(t, file.Close())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() {
		cancel()
		<-p.exited
	})
	return p
}

func withEnv(variables ...string) func(*exec.Cmd) {
	return func(cmd *exec.Cmd) { cmd.Env = append(cmd.Environ(), variables...) }
}

func (p *process) output() string { return readFile(p.t, p.log) }

func eventually(holds func() bool) bool {
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > patience {
			return false
		}
	}
	return true
}

// await waits for output that matches a pattern, and returns its last group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	re := regexp.MustCompile(pattern)
	if !eventually(func() bool { match = re.FindStringSubmatch(p.output()); return match != nil }) {
		p.t.Fatalf("%v never printed %q:\n%s", p.cmd.Args, pattern, p.output())
	}
	return match[len(match)-1]
}

// expect waits for an exit status, and checks that the output has some phrases.
func (p *process) expect(status int, phrases ...string) string {
	p.t.Helper()
	<-p.exited
	output := p.output()
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%v: exit status %d, want %d:\n%s", p.cmd.Args, got, status, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			p.t.Errorf("%v: the output lacks %q:\n%s", p.cmd.Args, phrase, output)
		}
	}
	return output
}

func (p *process) signal(signal syscall.Signal) { must(p.t, p.cmd.Process.Signal(signal)) }

// pidOf returns the process id that a launched test model printed.
func (p *process) pidOf(model string) int {
	pid, err := strconv.Atoi(p.await(`\[` + model + `\] pid (\d+)\n`))
	must(p.t, err)
	return pid
}

// descendants lists the processes that p has started, directly or not.
func (p *process) descendants() (pids []int) {
	for queue := []int{p.cmd.Process.Pid}; len(queue) > 0; queue = queue[1:] {
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", queue[0]))
		for _, list := range lists {
			text, _ := os.ReadFile(list)
			for _, field := range strings.Fields(string(text)) {
				pid, _ := strconv.Atoi(field)
				pids, queue = append(pids, pid), append(queue, pid)
			}
		}
	}
	return pids
}

// figureOf returns one from a process's status, such as "Threads:", or 0 if it has gone.
func figureOf(pid int, key string) (n int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), key)
	_, _ = fmt.Sscan(rest, &n)
	return n
}

func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// run is `vsm run` on an experiment file with this text.
type run struct {
	*process
	dir, reportPath string
}

func startRun(t testing.TB, text string, flags ...string) run {
	t.Helper()
	file := writeFile(t, "rig.toml", text)
	report := filepath.Join(filepath.Dir(file), "report.json")
	return run{start(t, append([]string{"vsm", "run", file, "--report", report}, flags...)...), filepath.Dir(file), report}
}

func (r run) report() (report server.Report) {
	r.t.Helper()
	text, err := os.ReadFile(r.reportPath)
	must(r.t, err)
	must(r.t, json.Unmarshal(text, &report))
	return report
}

// list is a TOML array.
func list(words ...string) string {
	text, _ := json.Marshal(words)
	return string(text)
}

// model is the table of a test model with some flags.
func model(name, network, flags string) string {
	table := fmt.Sprintf("[model.%s]\ncommand = %s\n", name, list(strings.Fields("testmodel "+flags)...))
	if network != "" {
		table += fmt.Sprintf("network = %q\n", network)
	}
	return table
}

// watchful has no time-out that a loaded machine could reach.
const watchful = "lease = '10s'\nstop_grace = '30s'\nstart_timeout = '1min'\n"

const twoNetworks = "[network.ring]\nurl = 'sim:'\n[network.udp]\nurl = 'udp://127.0.0.1:0'\n"

func freshRing() string { return "sim:tmp-" + rand.Text() }
