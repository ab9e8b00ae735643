package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// gather moves a command's list of arguments behind its flags, since kong ends
// the list at the first flag.
func gather(node *kong.Node, args []string) []string {
	var rest, list []string
	for i := 0; i < len(args); i++ {
		arg := args[i]
		child := slices.IndexFunc(node.Children, func(c *kong.Node) bool { return c.Name == arg })
		switch {
		case arg == "--":
			list, i = append(list, args[i+1:]...), len(args)
		case child >= 0:
			node, rest = node.Children[child], append(rest, arg)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			list = append(list, arg)
		case !takesValue(node, arg):
			rest = append(rest, arg)
		case i+1 == len(args):
			return args
		default:
			rest, i = append(rest, arg, args[i+1]), i+1
		}
	}
	if len(list) < 2 || !slices.ContainsFunc(node.Positional, (*kong.Value).IsCumulative) {
		return args
	}
	return slices.Concat(rest, []string{"--"}, list)
}

func takesValue(node *kong.Node, arg string) bool {
	return slices.ContainsFunc(slices.Concat(node.AllFlags(false)...), func(f *kong.Flag) bool {
		return (arg == "--"+f.Name || arg == "-"+string(f.Short)) && !f.IsBool()
	})
}
