package main

import "github.com/spf13/cobra"

func formatCommands() []*cobra.Command { return nil }
