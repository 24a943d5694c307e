package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/vsm/vsm/tools/internal/bustime"
	"github.com/vsm/vsm/tools/internal/display"
	"github.com/vsm/vsm/tools/internal/experiment"
	"github.com/vsm/vsm/tools/internal/launch"
)

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "check FILE",
		Short:   "Register the models and print the plan, without running a step",
		Example: "  vsm check rig.toml",
		Args:    operands(1),
		RunE: func(_ *cobra.Command, args []string) error {
			e, err := experiment.Load(args[0])
			if err != nil {
				return err
			}
			e.Server.CheckOnly = true
			console := display.NewConsole()
			console.Quiet = len(e.Programs) == len(e.Server.Models) // nobody needs the URLs
			outcome, err := launch.Run(e, console)
			switch {
			case err != nil:
				return err
			case outcome.Report.Failure != nil:
				return failed(outcome.Report.Failure)
			case outcome.Plan == nil:
				return failed(errors.New("stopped before every model had registered"))
			}
			display.Plan(os.Stdout, outcome.Plan)
			printForces(outcome.Report.Forces)
			bustime.Print(os.Stdout, os.Stderr, outcome.Plan)
			_, err = e.VetChecks(outcome.Plan)
			return err
		},
	}
}
