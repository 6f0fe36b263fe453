// Command stormproof simulates retry storms and sweeps backoff parameters.
package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stormproof/stormproof/internal/program"
)

func main() {
	root := &cobra.Command{
		Use:           "stormproof",
		Short:         "Simulate retry storms and sweep backoff parameters",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(stormCommand(), sweepCommand())
	program.Main(root.Name(), root.ExecuteContext)
}
