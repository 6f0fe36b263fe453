// Package program is how the command and the experiments start and end.
package program

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Exit codes. 1 is kept for a check that failed.
const (
	couldNotRun = 2
	interrupted = 130
)

// Main calls run with a context that Ctrl-C ends, and exits with its error if it has one.
func Main(name string, run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once
	switch err := run(ctx); {
	case err == nil:
	case ctx.Err() != nil:
		fmt.Fprintf(os.Stderr, "%s: interrupted\n", name)
		os.Exit(interrupted)
	default:
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(couldNotRun)
	}
}
