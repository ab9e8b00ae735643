package collector

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestPromptFlags(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*PromptFlags)
		want string
	}{
		"a group as typed": {func(f *PromptFlags) {
			f.PromptGroup = []string{" S3.aws.upbound.io"}
		}, "[s3.aws.upbound.io] <nil>"},
		"a wildcard": {func(f *PromptFlags) {
			f.PromptGroup = []string{"*.upbound.io"}
		}, "one API group in full"},
		"a service's name":      {func(f *PromptFlags) { f.PromptGroup = []string{"s3"} }, "one API group in full"},
		"no limit per resource": {func(f *PromptFlags) { f.PromptInterval = 0 }, "--prompt-interval"},
		"no overall limit":      {func(f *PromptFlags) { f.PromptRate = 0 }, "--prompt-rate"},
		"a dry run of nothing":  {func(f *PromptFlags) { f.PromptDryRun = true }, "needs --prompt-group"},
	} {
		t.Run(name, func(t *testing.T) {
			flags := PromptFlags{PromptInterval: time.Minute, PromptRate: 30}
			tc.edit(&flags)
			err := flags.validate(true)
			if got := fmt.Sprint(flags.PromptGroup, err); !strings.Contains(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
