package fault

import (
	"context"
	"errors"
	"log/slog"
	"os/signal"
	"syscall"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/driftwindow/driftwindow/internal/embedded"
)

// Both servers are libraries here, so the test binary is started again to be them.
const (
	roleVariable   = "FAULT_ROLE"
	natsRole       = "nats"
	clickHouseRole = "clickhouse"
	listening      = "is listening"
)

// beNATS is one node of a cluster. It tells its peers of an address that leads
// nowhere, and its clients of none, so that nobody finds a way round the links.
func beNATS(name, dir, routes, nowhere string, log *slog.Logger) error {
	node, err := server.NewServer(&server.Options{
		ServerName: name, Host: "127.0.0.1", Port: server.RANDOM_PORT, MaxPayload: 8 << 20,
		JetStream: true, StoreDir: dir, SyncAlways: true, JetStreamMaxStore: 1 << 40, JetStreamMaxMemory: 64 << 20,
		Cluster: server.ClusterOpts{
			Name: "hub", Host: "127.0.0.1", Port: server.RANDOM_PORT, NoAdvertise: true, Advertise: nowhere,
		},
		Routes: server.RoutesFromStr(routes),
	})
	if err != nil {
		return err
	}
	node.ConfigureLogger()
	node.Start()
	if !node.ReadyForConnections(patience) {
		return errors.New("NATS did not start")
	}
	log.Info(listening, "client", node.Addr().String(), "route", node.ClusterAddr().String())
	node.WaitForShutdown()
	return errors.New("NATS has shut down")
}

// beClickHouse is the host of the embedded engine, and lives as long as that does.
// It is the engine, whose pid is in the debug log, that is killed and frozen.
func beClickHouse(dir, library string, log *slog.Logger) error {
	folder, err := embedded.Open(dir)
	if err != nil {
		return err
	}
	// An engine that is frozen would not notice that its host has gone.
	defer folder.Close()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer stop()
	http, native, err := folder.UnguardedClickHouse(ctx, library, log)
	if err != nil {
		return err
	}
	log.Info(listening, "http", http, "native", native)
	select {
	case err := <-folder.Done():
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
