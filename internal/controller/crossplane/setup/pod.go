package setup

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// runtimeContainer is the container in which Crossplane runs a provider.
	runtimeContainer = "package-runtime"
	pollFlag         = "--poll"
)

// variableReference matches $(NAME), and $$, by which Kubernetes escapes it.
var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// A knownProvider says how a provider is given its poll interval without the flag.
type knownProvider struct {
	families []string // API groups, each with those below it
	variable string
	poll     time.Duration
}

func knownProviders() []knownProvider {
	return []knownProvider{
		{[]string{
			"aws.upbound.io", "aws.m.upbound.io", "azure.upbound.io", "azure.m.upbound.io",
			"gcp.upbound.io", "gcp.m.upbound.io",
		}, "PROVIDER_POLL", 10 * time.Minute},
		{[]string{"aws.crossplane.io"}, "CROSSPLANE_AWS_PROVIDER_POLL", time.Minute},
		{
			[]string{"kubernetes.crossplane.io", "kubernetes.m.crossplane.io"},
			"CROSSPLANE_KUBERNETES_PROVIDER_POLL", 10 * time.Minute,
		},
	}
}

func (p knownProvider) serves(group string) bool {
	return slices.ContainsFunc(p.families, func(family string) bool { return strings.HasSuffix("."+group, "."+family) })
}

// A finding is a value with its source, or no value and the reason.
type finding[T comparable] struct {
	value  T
	source string
}

func unknown[T comparable](reason string) finding[T] { return finding[T]{source: reason} }

type deploymentSpec struct {
	Template struct {
		Spec struct {
			ServiceAccount string      `json:"serviceAccountName"`
			Containers     []container `json:"containers"`
		} `json:"spec"`
	} `json:"template"`
}

type container struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
	Env     []struct {
		Name      string    `json:"name"`
		Value     string    `json:"value"`
		ValueFrom *struct{} `json:"valueFrom"`
	} `json:"env"`
	EnvFrom []struct{} `json:"envFrom"`
}

// A providerPod is what is kept of a provider's pod template. Arguments and
// variables may be secret, so it holds the text of none.
type providerPod struct {
	where          string // the object that holds the template
	serviceAccount string
	// intervals are by pollFlag and by the variables of known providers, where given.
	intervals map[string]finding[time.Duration]
	envFrom   bool
}

func readPod(spec deploymentSpec, where string) providerPod {
	template := spec.Template.Spec
	pod := providerPod{where, template.ServiceAccount, map[string]finding[time.Duration]{}, false}
	i := slices.IndexFunc(template.Containers, func(c container) bool { return c.Name == runtimeContainer })
	if i < 0 {
		return pod
	}
	c := template.Containers[i]
	pod.envFrom = len(c.EnvFrom) > 0

	env := map[string]string{}
	for _, v := range c.Env {
		env[v.Name] = expand(v.Value, env)
		if v.ValueFrom != nil {
			env[v.Name] = "$(" + v.Name + ")"
		}
	}
	for _, provider := range knownProviders() {
		if text := env[provider.variable]; text != "" {
			pod.note(provider.variable, text)
		}
	}
	pod.noteArguments(slices.Concat(c.Command, c.Args), env)
	return pod
}

func (p providerPod) noteArguments(args []string, env map[string]string) {
	previous := ""
	for _, arg := range args {
		arg = expand(arg, env)
		_, given := p.intervals[pollFlag]
		value, joined := strings.CutPrefix(arg, pollFlag+"=")
		isFlagValue := strings.HasPrefix(previous, "--") && !strings.Contains(previous, "=")
		switch {
		case joined:
			p.note(pollFlag, value)
		case previous == pollFlag:
			p.note(pollFlag, arg)
		case given:
		case strings.HasPrefix(arg, "$(") && !isFlagValue, strings.Contains(arg, " "+pollFlag):
			reason := "a variable or a script may hide " + pollFlag + " in " + p.where
			p.intervals[pollFlag] = unknown[time.Duration](reason)
		}
		previous = arg
	}
}

func (p providerPod) note(name, text string) {
	source := name + " in " + p.where
	interval, err := time.ParseDuration(text)
	switch {
	case strings.Contains(text, "$("):
		p.intervals[name] = unknown[time.Duration](source + " comes from valueFrom or envFrom")
	case err != nil || interval <= 0:
		p.intervals[name] = unknown[time.Duration](source + " is not a positive duration")
	default:
		p.intervals[name] = finding[time.Duration]{interval, source}
	}
}

// expand replaces $(NAME) as the kubelet does, which leaves unknown names alone.
func expand(text string, env map[string]string) string {
	return variableReference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

// poll returns the interval at which the pod polls the resources of an API group.
func (p providerPod) poll(group string) finding[time.Duration] {
	if flag, given := p.intervals[pollFlag]; given {
		return flag
	}
	for _, provider := range knownProviders() {
		variable, given := p.intervals[provider.variable]
		switch {
		case !provider.serves(group):
		case given:
			return variable
		case p.envFrom:
			return unknown[time.Duration]("envFrom in " + p.where + " may set " + provider.variable)
		default:
			return finding[time.Duration]{provider.poll, "the provider's default, as " + p.where + " sets none"}
		}
	}
	return unknown[time.Duration](p.where + " has no " + pollFlag + ", and the provider's default is not known")
}
