// Reference prints docs/configuration.md, from the flags as the programs parse them.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/driftwindow/driftwindow/internal/cli"
	"github.com/driftwindow/driftwindow/internal/cli/collector"
	"github.com/driftwindow/driftwindow/internal/cli/reporter"
)

//go:embed introduction.md
var introduction string

func main() {
	text, err := page()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(text)
}

func page() (string, error) {
	reporting, err := model[reporter.CLI]("reporter")
	if err != nil {
		return "", err
	}
	collecting, err := model[collector.CLI]("collector")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	out.WriteString(introduction)
	for _, app := range []*kong.Application{reporting, collecting} {
		fmt.Fprintf(&out, "\n## %s\n\nEvery command takes these.\n", app.Name)
		table(&out, app.Flags)
		for _, command := range app.Leaves(true) {
			fmt.Fprintf(&out, "\n### %s\n\n%s\n", command.FullPath(), prose(command.Help))
			for _, argument := range command.Positional {
				fmt.Fprintf(&out, "\n`%s`: %s\n", argument.Summary(), prose(argument.Help))
			}
			table(&out, command.Flags)
		}
	}
	return out.String(), nil
}

// A probe is a grammar that keeps the model which the parser made of it, with the
// common flags and the variables that package cli adds.
type probe[Grammar any] struct {
	Grammar Grammar `embed:""`
	app     *kong.Application
}

// BeforeReset is the first hook that the parser calls.
func (p *probe[Grammar]) BeforeReset(ctx *kong.Context) error {
	p.app = ctx.Model
	return nil
}

func model[Grammar any](name string) (*kong.Application, error) {
	var p probe[Grammar]
	var complaint strings.Builder
	cli.Run(context.Background(), name, "", &p, []string{"--version"}, cli.Streams{Out: io.Discard, Err: &complaint})
	if p.app == nil {
		return nil, fmt.Errorf("read the flags of %s: %s", name, &complaint)
	}
	return p.app, nil
}

// table lists flags, with each group together and in the order of its first flag.
func table(out io.Writer, flags []*kong.Flag) {
	flags = slices.DeleteFunc(slices.Clone(flags), func(f *kong.Flag) bool {
		return f.Name == "help" || f.Name == "version"
	})
	if len(flags) == 0 {
		return
	}
	var groups []string
	for _, f := range flags {
		groups = append(groups, f.Tag.Group)
	}
	slices.SortStableFunc(flags, func(a, b *kong.Flag) int {
		return slices.Index(groups, a.Tag.Group) - slices.Index(groups, b.Tag.Group)
	})
	fmt.Fprint(out, "\n| Flag | Variable | YAML key | Default | Meaning |\n|---|---|---|---|---|\n")
	for _, f := range flags {
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells(f), " | "))
	}
}

func cells(f *kong.Flag) []string {
	variable, key, preset, meaning := "", f.Name, f.Default, f.Help
	if len(f.Envs) > 0 && f.Envs[0] != "-" {
		variable = f.Envs[0]
	}
	if f.Name == "config" {
		key = ""
	}
	// The column says it already.
	meaning = strings.Replace(meaning, " (default: "+preset+")", "", 1)
	if f.Tag.Default == "${data_dir}" {
		preset = "~/.local/share/driftwindow"
	}
	if f.Hidden {
		meaning = "A secret, left out of --help: give it by its variable."
	}
	if f.Required {
		meaning = "Required. " + meaning
	}
	meaning = prose(meaning)
	switch {
	case f.IsSlice() && f.Tag.Sep == -1:
		meaning += " A list."
	case f.IsSlice():
		meaning += fmt.Sprintf(" A list, separated by `%c`.", f.Tag.Sep)
	}
	return []string{spelling(f), code(variable), code(key), code(preset), meaning}
}

func spelling(f *kong.Flag) string {
	text := "--" + f.Name
	switch {
	case f.Tag.Negatable != "":
		text = "--[no-]" + f.Name
	case f.PlaceHolder != "":
		text += " " + f.PlaceHolder
	}
	if f.Short != 0 {
		text = fmt.Sprintf("-%c, %s", f.Short, text)
	}
	return code(text)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

// prose keeps help from being read as Markdown.
func prose(help string) string {
	return strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "$", `\$`, "\n", " ").Replace(help)
}
