package main

import (
	"bytes"
	_ "embed"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/cloud/aws/generated"
)

//go:embed exceptions.yaml
var exceptionsFile []byte

// exceptions hold what no rule can tell from the sources. exceptions.yaml describes them.
type exceptions struct {
	Models     map[string]string            `yaml:"models"`
	Prefixes   map[string]string            `yaml:"prefixes"`
	Events     map[string]string            `yaml:"events"`
	Parameters map[string]map[string]string `yaml:"parameters"`
	Kinds      map[string]kindException     `yaml:"kinds"`
}

type kindException struct {
	Model    string                       `yaml:"model"`
	Create   string                       `yaml:"create"`
	Delete   string                       `yaml:"delete"`
	Update   []string                     `yaml:"update"`
	Not      []string                     `yaml:"not"`
	Replaces []string                     `yaml:"replaces"`
	Own      *string                      `yaml:"own"`
	Also     []string                     `yaml:"also"`
	Part     *bool                        `yaml:"part"`
	Fields   map[string]string            `yaml:"fields"`
	Implies  map[string]map[string]string `yaml:"implies"`
	Calls    []*generated.Call            `yaml:"calls"`
	Backing  struct {
		Service string            `yaml:"service"`
		Calls   []*generated.Call `yaml:"calls"`
	} `yaml:"backing"`
}

func readExceptions() (e exceptions, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(exceptionsFile))
	decoder.KnownFields(true)
	err = decoder.Decode(&e)
	if err != nil {
		return e, fmt.Errorf("exceptions.yaml: %w", err)
	}
	return e, nil
}
