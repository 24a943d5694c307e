package keeper

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// The heir is a shell that waits for the keeper's last word. If the keeper is killed
// before that, the heir becomes a keeper that sees out the groups in its will. It is
// not our own program, so that it outlives a kill of every vsm by name.
const heirScript = `read -r _ || exec "$VSM_KEEPER" ` + Subcommand + ` <&3`

// legacy is what the keeper leaves to its heir.
type legacy struct{ will, lastWord *os.File }

// startHeir returns the legacy, which the caller hands to the keeper and closes.
func startHeir(self string) (heir *exec.Cmd, l legacy, err error) {
	fd, err := unix.MemfdCreate("vsm-will", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, l, err
	}
	l.will = os.NewFile(uintptr(fd), "will")
	heir = exec.Command("/bin/sh", "-c", heirScript)
	heir.Env, heir.ExtraFiles = append(heir.Environ(), "VSM_KEEPER="+self), []*os.File{l.will}
	heir.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	listening, lastWord, err := os.Pipe()
	if err != nil {
		return nil, l, err
	}
	defer func() { _ = listening.Close() }()
	heir.Stdin, l.lastWord = listening, lastWord
	return heir, l, heir.Start()
}

func (l legacy) close() { _, _ = l.will.Close(), l.lastWord.Close() }

// bequeath rewrites the will. A keeper that is itself an heir has none.
func (k *keeper) bequeath() {
	if k.legacy.will != nil {
		will, _ := json.Marshal(settings{Grace: k.grace, Heir: true, Orphans: slices.Collect(maps.Keys(k.groups))}) // numbers cannot fail
		_, _ = k.legacy.will.WriteAt(will, 0)
		_ = k.legacy.will.Truncate(int64(len(will)))
	}
}
