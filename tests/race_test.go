package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// raceFlag is "-race=true" under make race, where the programs that we build are watched too.
func raceFlag() string { return fmt.Sprint("-race=", underDetector()) }

func underDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// watchForRaces has every program that is started leave its reports in a folder, since a test
// may kill it or expect it to fail. It returns the tests' exit status, or 1 if there is a report.
func watchForRaces(run func() int) int {
	dir := filepath.Join(binDir, "races")
	if err := os.Mkdir(dir, 0o700); err != nil {
		panic(err)
	}
	_ = os.Chmod(dir, 0o777) // some run as another user
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+dir+"/pid")
	status := run()
	reports, _ := filepath.Glob(dir + "/*")
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		fmt.Printf("FAIL: a program that the tests started, %s, has a race:\n%s", filepath.Base(path), report)
		status = 1
	}
	return status
}
