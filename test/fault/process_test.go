package fault

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
)

// restartDelay is how long a program stays away after it has failed to start.
const restartDelay = 200 * time.Millisecond

// A program is something to keep running, as a service manager would.
type program struct {
	name string
	path string
	args []string
	env  []string
	// up is the message that a service logs once it has started. From then on
	// it must not end by itself. A job has none, and is run until it succeeds.
	up string
	// quit ends it with the test, if SIGKILL would leave something behind.
	quit syscall.Signal
}

// A process is a program through all its lives.
type process struct {
	program
	rig  *rig
	end  context.CancelFunc
	done chan struct{}

	mu   sync.Mutex
	life *life // nil between lives
	held int   // the faults that keep it dead
}

type life struct {
	// target is the process itself, or the engine that it is the host of.
	target     *os.Process
	said       announcement
	up, killed bool
}

// An announcement is what a program logs as it starts. Its addresses come from
// there, so that no port has to be chosen for it.
type announcement struct {
	Msg    string `json:"msg"`
	URL    string `json:"url"`
	Ops    string `json:"ops"`
	Client string `json:"client"`
	Route  string `json:"route"`
	HTTP   string `json:"http"`
	Native string `json:"native"`
	PID    int    `json:"pid"`
}

func (r *rig) launch(ctx context.Context, of program) *process {
	p := &process{program: of, rig: r, done: make(chan struct{})}
	ctx, p.end = context.WithCancel(ctx)
	r.running.Go(func() {
		defer close(p.done)
		for again := true; again; {
			again = !p.live(ctx) && pause(ctx, restartDelay)
		}
	})
	return p
}

// live runs the program once, unless it is held, and reports whether that was the last time.
func (p *process) live(ctx context.Context) (last bool) {
	cmd := exec.CommandContext(ctx, p.path, p.args...)
	quit := cmp.Or(p.quit, syscall.SIGKILL)
	cmd.Env, cmd.SysProcAttr = append(p.rig.environment(), p.env...), bound(quit)
	cmd.Cancel = func() error { return cmd.Process.Signal(quit) }
	l, output, err := p.start(cmd)
	if err != nil && ctx.Err() == nil {
		p.rig.fail(err)
	}
	if l == nil {
		return err != nil
	}

	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		p.rig.note(p.name, "%s", lines.Text())
		p.hear(l, lines.Text())
	}
	err = cmd.Wait()
	p.rig.note(p.name, "ended: %s", cmd.ProcessState)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.life = nil
	if l.up && !l.killed && ctx.Err() == nil {
		p.rig.fail(fmt.Errorf("%s ended by itself (%s)", p.name, cmd.ProcessState))
	}
	return p.up == "" && err == nil
}

func (p *process) start(cmd *exec.Cmd) (*life, io.Reader, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held > 0 {
		return nil, nil, nil
	}
	output, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, err
	}
	p.life = &life{target: cmd.Process}
	return p.life, output, nil
}

func (p *process) hear(l *life, line string) {
	if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
		p.rig.fail(fmt.Errorf("%s crashed: %s", p.name, line))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// The engine's native port, which only tests open, does not survive a login that is cut short.
	if p.name == clickHouseRole && strings.Contains(line, "signal: aborted") {
		p.rig.tally.add("ClickHouse aborted by itself", 1)
		l.killed = true
	}
	if l.up || p.up == "" || json.Unmarshal([]byte(line), &l.said) != nil {
		return
	}
	l.up = l.said.Msg == p.up
	if l.up && l.said.PID != 0 {
		l.target, _ = os.FindProcess(l.said.PID) // which cannot fail on Unix
	}
}

// said returns nothing unless the program is up.
func (p *process) said() announcement {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life == nil || !p.life.up {
		return announcement{}
	}
	return p.life.said
}

// kill is kill -9. It returns nil if nothing was running.
func (p *process) kill() (revive func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life == nil || p.life.target.Kill() != nil {
		return nil
	}
	p.life.killed = true
	p.held++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.held--
	}
}

// freeze is SIGSTOP. It returns nil unless the program was up.
func (p *process) freeze() (thaw func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life == nil || !p.life.up || p.life.target.Signal(syscall.SIGSTOP) != nil {
		return nil
	}
	frozen := p.life.target
	return func() { _ = frozen.Signal(syscall.SIGCONT) } // It may have been killed since.
}

func (p *process) stop() {
	p.end()
	<-p.done
}

// pause waits, and reports whether ctx has lasted.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
