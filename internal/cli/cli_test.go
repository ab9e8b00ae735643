package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type showCommand struct {
	Plane      string `required:""`
	DataDir    string `default:"${data_dir}"`
	Interval   time.Duration
	Limit      int
	Kubernetes bool `negatable:"" default:"true"`
	Accounts   []string
	Globs      []string `sep:"none"`
	From       Time
}

func (*showCommand) Run(s Streams, log *slog.Logger) error {
	log.Debug("detail")
	fmt.Fprintln(s.Out, "result")
	return nil
}

type failCommand struct{ Other string }

func (*failCommand) Run(ctx context.Context) error {
	if ctx.Err() != nil {
		return fmt.Errorf("publish: %w", ctx.Err())
	}
	return errors.Join(errors.New("a.json: \x1b[2Jbad"), errors.New("b.json: worse"))
}

type grammar struct {
	Show showCommand `cmd:""`
	Fail failCommand `cmd:""`
}

type outcome struct {
	Code     int
	Out, Err string
}

func run(ctx context.Context, args ...string) (showCommand, outcome) {
	var (
		g        grammar
		out, err strings.Builder
	)
	code := Run(ctx, "prog", "A program.", &g, args, Streams{Out: &out, Err: &err})
	return g.Show, outcome{code, out.String(), err.String()}
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOutcomes(t *testing.T) {
	for name, tc := range map[string]struct {
		args string
		want outcome
	}{
		"a result":    {"show --plane=a", outcome{Out: "result\n"}},
		"the version": {"--version", outcome{Out: "prog " + Version() + "\n"}},
		"a failure":   {"fail", outcome{Code: 1, Err: "prog: a.json: \\x1b[2Jbad\nprog: b.json: worse\n"}},
		"a missing flag": {
			"show", outcome{Code: 2, Err: "prog: missing flags: --plane=STRING (see \"prog show --help\")\n"},
		},
		"a mistyped flag": {
			"show --plain=a",
			outcome{Code: 2, Err: "prog: unknown flag --plain, did you mean \"--plane\"? (see \"prog show --help\")\n"},
		},
		"no command": {
			"", outcome{Code: 2, Err: "prog: expected one of \"show\", \"fail\" (see \"prog --help\")\n"},
		},
		"a missing file": {
			"fail --config=/none.yaml",
			outcome{Code: 2, Err: "prog: --config /none.yaml: no such file or directory (see \"prog fail --help\")\n"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := run(t.Context(), strings.Fields(tc.args)...)
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestHelpRunsNothingAndNamesVariables(t *testing.T) {
	_, got := run(t.Context(), "show", "--plane=a", "--help")
	if got.Code != 0 || got.Err != "" || strings.Contains(got.Out, "result") ||
		!strings.Contains(got.Out, "$DRIFTWINDOW_DATA_DIR") {
		t.Errorf("got %+v", got)
	}
}

func TestInterruptionIsNotSuccess(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, got := run(ctx, "fail"); got != (outcome{Code: 130, Err: "prog: interrupted\n"}) {
		t.Errorf("got %+v", got)
	}
}

func TestLogsAreJSONAwayFromATerminal(t *testing.T) {
	if _, got := run(t.Context(), "show", "--plane=a", "--log-level=DEBUG"); !strings.HasSuffix(got.Err,
		`"level":"DEBUG","msg":"detail"}`+"\n") {
		t.Errorf("got %+v", got)
	}
}

func TestFlagBeatsVariableBeatsFile(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/data")
	t.Setenv("DRIFTWINDOW_CONFIG", file(t, "plane: file\nlimit: 1\ninterval: 1s\n"))
	t.Setenv("DRIFTWINDOW_PLANE", "variable")
	t.Setenv("DRIFTWINDOW_LIMIT", "2")
	got, result := run(t.Context(), "show", "--plane=flag")
	want := showCommand{Plane: "flag", Limit: 2, Interval: time.Second, DataDir: "/data/driftwindow", Kubernetes: true}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff, result.Err)
	}
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	const clean = "plane: 1.10\ndata-dir: /d\nkubernetes: false\naccounts: [012345678901, 'a,b']\nglobs: [x*, " +
		"'{y,z}']\nfrom: 2026-03-31\nother: for another command\nlimit:\n"
	want := showCommand{
		Plane: "1.10", DataDir: "/d", Accounts: []string{"012345678901", "a,b"}, Globs: []string{"x*", "{y,z}"},
		From: Time{time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)},
	}
	for name, content := range map[string]string{
		"clean":             clean,
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":            "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"other spellings":   strings.NewReplacer("data-dir", "dataDir", "plane", "PLANE", "false", "No").Replace(clean),
		"underscores":       strings.ReplaceAll(clean, "data-dir", "data_dir"),
		"document dividers": "# settings\n---\n" + clean + "\n---\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, result := run(t.Context(), "show", "--config", file(t, content))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff, result.Err)
			}
		})
	}
}

func TestBadConfig(t *testing.T) {
	for name, tc := range map[string]struct{ content, want string }{
		"unknown name":    {"plane: a\nlimmit: 3\n", `line 2: prog has no flag "limmit"`},
		"one name twice":  {"data-dir: a\ndata_dir: b\n", `line 2: "data-dir" is set twice`},
		"nested settings": {"plane:\n  name: a\n", `"plane" takes a value or a list`},
		"a list for one":  {"plane: [a, b]\n", "takes one value"},
		"a wrong value":   {"plane: a\ninterval: soon\n", "--interval"},
		"not settings":    {"plane=a\n", `expected lines of "flag-name: value"`},
		"two documents":   {"plane: a\n---\nlimit: 3\n", "several YAML documents"},
		"too large":       {"plane: " + strings.Repeat("a", maxConfigBytes), "1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, got := run(t.Context(), "show", "--config", file(t, tc.content))
			if got.Code != 2 || !strings.Contains(got.Err, tc.want) || strings.Count(got.Err, "\n") != 1 {
				t.Errorf("want one line with %q, got %+v", tc.want, got)
			}
		})
	}
}
