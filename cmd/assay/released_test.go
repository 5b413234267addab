package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay/assay/internal/dev/testenv"
)

func TestReleasedFlagsRemain(t *testing.T) {
	var offered []string
	var list func(*cobra.Command)
	list = func(cmd *cobra.Command) {
		offered = append(offered, cmd.CommandPath())
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			offered = append(offered, cmd.CommandPath()+" --"+f.Name+" "+f.Value.Type())
			if f.Shorthand != "" {
				offered = append(offered, cmd.CommandPath()+" -"+f.Shorthand)
			}
		})
		for _, sub := range cmd.Commands() {
			list(sub)
		}
	}
	for _, newCommand := range commands {
		list(newCommand())
	}
	testenv.Released(t, "testdata/released.txt", offered)
}
