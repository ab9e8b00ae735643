// Package deploy tests the Helm chart and the Compose file. There is no kubelet, so
// the programs run as processes, with what the API server says their pods would get.
package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/driftwindow/driftwindow/internal/embedded"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

const (
	root  = "../.."
	chart = root + "/deploy/helm/driftwindow"
)

func TestMain(m *testing.M) {
	embedded.Engine()
	m.Run()
}

// provided returns a path that make test puts in a variable.
func provided(t *testing.T, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		t.Fatalf("%s is not set: run make test", variable)
	}
	return path
}

// output runs a program with no variables but the given ones, and so with no
// cluster, daemon or setting of the user's.
func output(t *testing.T, env []string, program string, args ...string) (string, error) {
	t.Helper()
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env, cmd.Stderr = slices.Concat(env, []string{"HOME=" + t.TempDir()}), &said
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %v: %w\n%s%s", filepath.Base(program), args, err, out, &said)
	}
	return string(out), err
}

func helm(t *testing.T, args ...string) (string, error) {
	t.Helper()
	return output(t, nil, provided(t, "HELM"), args...)
}

// valuesOf returns the flags that select a variant.
func valuesOf(variant string) []string {
	if variant == "defaults" {
		return nil
	}
	return []string{"--values", filepath.Join("testdata", variant+".yaml")}
}

// render returns a variant's objects by KIND/NAME.
func render(t *testing.T, variant string, flags ...string) map[string]*unstructured.Unstructured {
	t.Helper()
	text, err := helm(t, append(
		append([]string{"template", "driftwindow", chart, "--namespace", variant}, valuesOf(variant)...), flags...)...)
	expect.OK(t, err)
	objects := map[string]*unstructured.Unstructured{}
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewBufferString(text)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return objects
		} else if err != nil {
			t.Fatal(err)
		}
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = &object
		}
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	expect.OK(t, err)
	return string(content)
}

func write(t *testing.T, file, content string) {
	t.Helper()
	expect.OK(t, os.MkdirAll(filepath.Dir(file), 0o700))
	expect.OK(t, os.WriteFile(file, []byte(content), 0o600))
}
