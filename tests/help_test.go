package tests

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// checkExamples has vsm parse each example in a command's help, which --help keeps from running.
func checkExamples(t *testing.T, command, help string) {
	_, examples, _ := strings.Cut(help, "Examples:\n")
	examples, _, _ = strings.Cut(examples, "\n\n")
	calls := regexp.MustCompile(`\b`+command+`\b(?:'[^']*'|[^\n#>|&'])*`).FindAllString(examples, -1)
	if len(calls) == 0 {
		t.Errorf("the help of %s has no example of it", command)
	}
	for _, call := range calls {
		start(t, "sh", "-fc", call+" --help").expect(0, "Usage:\n  "+command)
	}
}

// Each shell is typed into on a terminal, and finds its completion where make install left it.
func TestShellsCompleteCommandsFlagsAndFiles(t *testing.T) {
	t.Parallel()
	need(t, "script")
	for shell, setUp := range map[string]string{
		"bash --norc": `. /usr/share/bash-completion/bash_completion`,
		"zsh -f":      `fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload -U compinit; compinit -u -D`,
		"fish":        `true`,
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			need(t, strings.Fields(shell)[0])
			if _, err := os.Stat("/usr/share/bash-completion/bash_completion"); err != nil && shell == "bash --norc" {
				t.Skip("this needs bash-completion")
			}
			// The folder's name is ASCII, since fish cannot list any other outside a UTF-8 locale.
			dir, share := filepath.Dir(writeFile(t, "sample.toml", watchful+"pace = 0\n"+model("plant", "", ""))), installed(t, "unpacked/share")
			must(t, os.MkdirAll(dir+"/fish/generated_completions", 0o755)) // or fish leaves a job to fill it
			var keyboard io.Writer
			p := startWith(t, func(cmd *exec.Cmd) {
				withEnv("TERM=dumb", "SHELL=/bin/sh", "HOME="+dir, "XDG_CONFIG_HOME="+dir, "XDG_DATA_HOME="+dir, "XDG_DATA_DIRS="+share)(cmd)
				cmd.Dir = dir
				keyboard, _ = cmd.StdinPipe()
			}, "script", "-qec", shell, "/dev/null")
			press := func(keys string) {
				_, err := io.WriteString(keyboard, keys)
				must(t, err)
			}
			press(setUp + "; echo is''ready\n")
			p.await("isready")
			press("vsm ru\tsamp\t--fo\t7ms\n")
			p.await("sample finished at horizon 7ms")
			press("exit\n")
			p.expect(0)
		})
	}
}
