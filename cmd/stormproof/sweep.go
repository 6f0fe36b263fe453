package main

import (
	"github.com/spf13/cobra"

	"github.com/stormproof/stormproof/internal/report"
	"github.com/stormproof/stormproof/internal/sweep"
)

func sweepCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Sweep rule, base, cap and clients, and write tables and figures",
		Long: `Sweep rule, base, cap and the number of clients around the storm
"` + sweep.Backoff().Reference.String() + `", in which a tick is 100 ms.
It writes backoff-*.csv, and each figure as PNG, SVG and PDF.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return report.Sweep(cmd.Context(), sweep.Backoff(), dir, cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "plots", "`folder` to write into")
	return cmd
}
