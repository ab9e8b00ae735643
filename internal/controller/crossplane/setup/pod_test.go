package setup

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestThePollIntervalOfAContainer(t *testing.T) {
	const (
		upjet  = "s3.aws.m.upbound.io"
		hidden = "valueFrom: {secretKeyRef: {name: s, key: k}}"
	)
	for name, tc := range map[string]struct {
		group, container string
		want             time.Duration
		source           string
	}{
		"one argument":   {upjet, "args: [--debug, --poll=5m]", 5 * time.Minute, "--poll in D"},
		"two arguments":  {upjet, "args: [--poll, 1h]", time.Hour, "--poll in D"},
		"in the command": {upjet, "command: [provider, --poll], args: [1h]", time.Hour, "--poll in D"},
		"a longer flag":  {upjet, "args: [--poll-state-metric=5s]", 10 * time.Minute, "default"},
		"the flag wins": {
			upjet, "args: [--poll=5m], env: [{name: PROVIDER_POLL, value: 1h}]", 5 * time.Minute, "--poll",
		},
		"references": {
			upjet, "args: ['--poll=$(B)'], env: [{name: A, value: '2'}, {name: B, value: '$(A)h'}]", 2 * time.Hour,
			"--poll",
		},
		"an escaped reference": {upjet, "args: ['--poll=$$(A)'], env: [{name: A, value: 2h}]", 0, "--poll"},
		"a hidden reference":   {upjet, "args: ['--poll=$(A)'], env: [{name: A, " + hidden + "}]", 0, "valueFrom"},
		"a hidden argument":    {upjet, "args: ['$(A)'], env: [{name: A, " + hidden + "}]", 0, "may hide"},
		"another flag's value": {
			upjet, "args: [--sync, '$(A)'], env: [{name: A, " + hidden + "}]", 10 * time.Minute, "default",
		},
		"a script":    {upjet, "command: [sh, -c, provider --poll=1h]", 0, "may hide"},
		"no duration": {upjet, "args: [--poll=hunter2]", 0, "not a positive duration"},
		"the variable": {
			upjet, "env: [{name: PROVIDER_POLL, value: 30m}], envFrom: [{}]", 30 * time.Minute, "PROVIDER_POLL in D",
		},
		"a hidden variable": {upjet, "env: [{name: PROVIDER_POLL, " + hidden + "}]", 0, "valueFrom"},
		"envFrom":           {upjet, "envFrom: [{secretRef: {name: s}}]", 0, "envFrom"},
		"another one's variable": {
			"s3.aws.crossplane.io", "env: [{name: PROVIDER_POLL, value: 30m}]", time.Minute, "default",
		},
		"an unknown provider":     {"sql.example.com", "env: [{name: TOKEN, value: hunter2}]", 0, "not known"},
		"an unknown one's --poll": {"sql.example.com", "args: [--poll=3m]", 3 * time.Minute, "--poll"},
	} {
		t.Run(name, func(t *testing.T) {
			var spec deploymentSpec
			containers := "[{name: sidecar, args: [--poll=1s]}, {name: package-runtime, " + tc.container + "}]"
			text := expect.Must(yaml.YAMLToJSON([]byte("template: {spec: {containers: " + containers + "}}")))
			if err := kube.DecodePart(text, &spec); err != nil {
				t.Fatal(err)
			}
			pod := readPod(spec, "D")
			got := pod.poll(tc.group)
			if got.value != tc.want || !strings.Contains(got.source, tc.source) ||
				strings.Contains(fmt.Sprint(pod), "hunter2") {
				t.Errorf("got %v of %v, want %s from %q and no secret", got, pod, tc.want, tc.source)
			}
		})
	}
}
