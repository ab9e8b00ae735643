// Package cli is the command line that both programs share. A flag's value
// comes from the arguments, else from its DRIFTWINDOW_ variable, else from the
// YAML file named by --config. Results go to standard output, and logs and
// errors to standard error.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/driftwindow/driftwindow/internal/text"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// common holds the flags that every command has.
type common struct {
	Config   configFile       `placeholder:"FILE" help:"YAML file of flag names and their values."`
	LogLevel slog.Level       `default:"info" placeholder:"LEVEL" help:"Least severe level to log: debug, info, warn or error."`
	Version  kong.VersionFlag `env:"-" help:"Print the version."`
}

// Main runs the command that the process was started with, and exits. A first
// signal asks the command to stop; an interrupt after that ends it at once.
func Main(name, description string, grammar any) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// SIGTERM stays caught: a parent may send it on the interrupt that reached us too.
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt) })
	code := Run(ctx, name, description, grammar, os.Args[1:], Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(code)
}

// Run parses args into a kong grammar, runs the chosen command and returns the
// exit code. The command's Run method may take a context.Context, Streams and a
// *slog.Logger. The grammar may use ${data_dir}, the default data folder.
func Run(ctx context.Context, name, description string, grammar any, args []string, s Streams) int {
	var (
		flags    common
		answered bool // by --help or --version
	)
	parser, err := kong.New(grammar,
		kong.Name(name),
		kong.Description(description),
		kong.Embed(&flags),
		kong.DefaultEnvars("DRIFTWINDOW"),
		kong.Vars{"version": name + " " + Version(), "data_dir": dataDir()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		kong.Writers(s.Out, s.Err),
		kong.Exit(func(int) { answered = true }),
	)
	if err != nil {
		complain(s.Err, name, err)
		return exitFailed
	}
	command, err := parser.Parse(gather(parser.Model.Node, args))
	if answered {
		return exitOK
	}
	if err != nil {
		complain(s.Err, name, fmt.Errorf("%w (see %q)", err, helpCommand(name, err)))
		return exitUsage
	}

	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(s, logger(s.Err, flags.LogLevel)); {
	case err == nil:
		return exitOK
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		complain(s.Err, name, errors.New("interrupted"))
		return exitInterrupted
	default:
		complain(s.Err, name, err)
		return exitFailed
	}
}

// Version returns the tag or commit that the program was built from.
func Version() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// complain prints a line for each of the causes that an error joins.
func complain(w io.Writer, name string, err error) {
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintf(w, "%s: %s\n", name, text.Plain(strings.TrimSpace(line)))
	}
}

// helpCommand returns the command that explains what failed to parse.
func helpCommand(name string, err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil &&
		parse.Context.Selected() != nil {
		name = parse.Context.Selected().FullPath()
	}
	return name + " --help"
}

// dataDir is empty for a user without a home, who has to name a folder.
func dataDir() string {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "driftwindow")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "share", "driftwindow")
}
