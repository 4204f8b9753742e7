// Command release packages Beaver, from the top folder of a checkout. The same
// source and toolchain always give the same bytes.
package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"

	"github.com/spf13/cobra"
)

// validVersion is what can stand in a file name, an image tag and a linker flag.
var validVersion = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

func main() {
	var url string
	archives := command("archives", "Write an archive for each platform, SHA256SUMS and a Homebrew formula",
		[]string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"},
		func(r *release) error { return r.writeArchives(url) })
	archives.Flags().StringVar(&url, "url", "", "`URL` of the folder that will hold the archives (default: the GitHub release)")

	linux := []string{"linux/" + runtime.GOARCH}
	root := &cobra.Command{Use: "release", SilenceUsage: true}
	root.AddCommand(archives,
		command("image", "Write the image as an OCI archive", linux, (*release).writeImage),
		command("rootfs", "Write the image's files into a folder, for the Dockerfile", linux, (*release).writeRootFS),
	)
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func command(name, summary string, defaults []string, write func(*release) error) *cobra.Command {
	var r release
	var platforms []string
	cmd := &cobra.Command{Use: name, Short: summary, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) (err error) {
		if !validVersion.MatchString(r.version) {
			return fmt.Errorf("the version %q must be letters, digits, dots and dashes, such as 1.2.3", r.version)
		}
		if r.platforms, err = parsePlatforms(platforms); err != nil {
			return err
		}
		if err := os.MkdirAll(r.out, 0o755); err != nil {
			return err
		}
		return write(&r)
	}}
	flags := cmd.Flags()
	flags.StringVar(&r.version, "version", "dev", "the `version` to stamp")
	flags.StringVar(&r.out, "out", "dist", "`folder` to write into")
	flags.StringSliceVar(&platforms, "platforms", defaults, "what to build for, as `OS/ARCH,...`")
	flags.BoolVar(&r.quick, "quick", false, "for tests: share the cache of a plain go build, so binaries may be neither static nor reproducible")
	return cmd
}
