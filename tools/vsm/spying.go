package main

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/pflag"

	"github.com/vsm/vsm/node/spy"
	"github.com/vsm/vsm/tools/internal/display"
)

// spying is the flags of a command that watches a run as a spy.
type spying struct {
	target
	passive bool
}

func (s *spying) addTo(flags *pflag.FlagSet, passiveHelp string) {
	s.target.addTo(flags)
	s.addTimeoutTo(flags, "1m")
	flags.BoolVar(&s.passive, "passive", false, passiveHelp)
}

// join calls watch with a spy and its URL. An interrupt is no failure.
func (s *spying) join(ctx context.Context, watch func(*spy.Spy, string) error) error {
	run, err := s.find()
	if err != nil {
		return err
	}
	joined, err := spy.Open(ctx, spy.Config{URL: run.URL, Passive: s.passive, JoinTimeout: s.joinTimeout, Log: display.NewConsole().Note})
	if err != nil {
		return failedUnlessInterrupted(ctx, err)
	}
	defer joined.Close()
	return watch(joined, run.URL)
}

func failedUnlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil || errors.Is(err, io.EOF) {
		return nil
	}
	return failed(err)
}
