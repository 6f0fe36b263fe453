// Command backoff runs the backoff study into plots/, as "stormproof sweep" does.
package main

import (
	"context"
	"os"

	"github.com/stormproof/stormproof/internal/program"
	"github.com/stormproof/stormproof/internal/report"
	"github.com/stormproof/stormproof/internal/sweep"
)

func main() {
	program.Main("backoff", func(ctx context.Context) error {
		return report.Sweep(ctx, sweep.Backoff(), "plots", os.Stdout)
	})
}
