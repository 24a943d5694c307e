package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/vsm/vsm/node"
	"github.com/vsm/vsm/tools/internal/experiment"
)

// reported is a model's failure that the server knows of.
type reported interface {
	error
	Reported()
}

// builtinCommand is how vsm run starts a model that needs no program of the user's.
func builtinCommand() *cobra.Command {
	return &cobra.Command{
		Use: experiment.BuiltinSubcommand, Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error {
			model, err := experiment.ParseBuiltin(args)
			if err != nil {
				return err
			}
			note := func(text string) { fmt.Fprintln(os.Stderr, text) }
			err = model.Run(context.Background(), node.New(os.Getenv("VSM_NAME")), note)
			if told, ok := errors.AsType[reported](err); ok && told.Error() == err.Error() {
				return errTold // by vsm run
			}
			return failed(err)
		},
	}
}
