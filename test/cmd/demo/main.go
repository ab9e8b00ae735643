// Demo makes drift in a sandbox and shows what Driftwindow records of it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/driftwindow/driftwindow/test/sandbox"
)

const defaultAddress = "127.0.0.1:8470"

func main() {
	d := demo{out: os.Stdout}
	flag.StringVar(&d.bin, "bin", "../bin", "folder that holds the built reporter and collector")
	flag.StringVar(&d.address, "listen", defaultAddress, "address for the reporter to serve on")
	flag.Parse()
	sandbox.Quiet()

	// These stay caught to the end, so that no second signal cuts the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed output must stop the demo in order, not kill it. The signal cannot
	// be what stops it, since any closed socket raises it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, d.unheard = context.WithCancelCause(ctx)
	err := d.run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	if !interrupted {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}
