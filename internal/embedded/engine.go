package embedded

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/ebitengine/purego"
)

const (
	// engineFlag is spelled as a flag so that a program which does not call Engine
	// refuses it, rather than run a second time.
	engineFlag = "--be-clickhouse"
	configFile = "driftwindow.xml"

	// The child's ends of its pipes, in the order of startChild's ExtraFiles.
	parentPipeFD = 3
	portsFD      = 4
)

// Engine must be the first call in main and in TestMain. If the process was
// started to be the embedded ClickHouse, it becomes that and never returns.
func Engine() {
	if len(os.Args) != 4 || os.Args[1] != engineFlag {
		return
	}
	// A service manager signals every process, but the reporter needs the engine to the end.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A client that hangs up raises this. The engine only blocks it, and has died of it under faults.
	signal.Ignore(syscall.SIGPIPE)
	// A write beyond a limit on the size of files raises this, and should only fail.
	signal.Ignore(syscall.SIGXFSZ)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(parentPipeFD, "parent"))
		syscall.Exit(0) // os.Exit may linger, under the race detector for one.
	}()
	fmt.Fprintln(os.Stderr, serve(os.Args[2], strings.Split(os.Args[3], ",")))
	os.Exit(1)
}

// serve runs "clickhouse local" on the working folder, and returns only if that fails.
func serve(library string, protocols []string) error {
	var (
		handleSignals func(on int32)
		commandLine   func(argc int32, argv []*byte) uintptr
		resultError   func(result uintptr) string
	)
	lib, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for name, function := range map[string]any{
		"chdb_set_signal_handlers_enabled": &handleSignals,
		"chdb_query_cmdline":               &commandLine,
		"chdb_result_error":                &resultError,
	} {
		address, err := purego.Dlsym(lib, name)
		if err != nil {
			return fmt.Errorf("%s is not chDB 26.7 or later", library)
		}
		purego.RegisterFunc(function, address)
	}

	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	args := []string{"clickhouse", "--path=" + dir, "--config-file=" + configFile, "--query=" + script(protocols)}
	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i], err = syscall.BytePtrFromString(arg)
		if err != nil {
			return err
		}
	}
	runtime.LockOSThread()
	handleSignals(0) // They would displace those of Go's runtime.
	result := commandLine(int32(len(args)), argv)
	runtime.KeepAlive(argv)
	return errors.New(resultError(result))
}

// script listens on ports of the system's choosing, reports them, and then idles:
// the engine stops when its last statement ends.
func script(protocols []string) string {
	statements := []string{"CREATE DATABASE IF NOT EXISTS " + database}
	nativePort := "0"
	for _, protocol := range protocols {
		statements = append(statements, "SYSTEM START LISTEN "+protocol)
		if protocol == "TCP" {
			nativePort = "getServerPort('tcp_port')"
		}
	}
	return strings.Join(append(statements,
		fmt.Sprintf("SELECT getServerPort('http_port'), %s INTO OUTFILE '/dev/fd/%d' APPEND FORMAT TSV",
			nativePort, portsFD),
		"SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null",
	), "; ")
}
