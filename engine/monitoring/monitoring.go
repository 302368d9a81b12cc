// Package monitoring serves the optional HTTP port: Prometheus metrics, probes and pprof.
package monitoring

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/cairn/cairn/engine"
)

// maxConnections keeps the port within the descriptors that the server leaves free.
const maxConnections = 16

// Listen serves the port that the engine's settings name, if any, until stop is called.
// profiles, unless nil, serves /debug/pprof/.
func Listen(e *engine.Engine, profiles http.Handler) (stop func() error, err error) {
	settings := e.Config()
	if settings.HTTPPort == 0 {
		return func() error { return nil }, nil
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(settings.HTTPBind, strconv.Itoa(settings.HTTPPort)))
	if err != nil {
		return nil, fmt.Errorf("http-port: %w", err)
	}
	server := &http.Server{
		Handler: routes(e, profiles), ReadHeaderTimeout: 5 * time.Second, IdleTimeout: 5 * time.Second,
		ErrorLog: slog.NewLogLogger(e.Logger().Handler(), slog.LevelWarn),
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
			e.Logger().Error("the HTTP port has failed", "error", err)
		}
	})
	e.Logger().Info("listening for HTTP", "address", listener.Addr())
	return func() error {
		defer serving.Wait()
		return server.Close()
	}, nil
}

func routes(e *engine.Engine, profiles http.Handler) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(&collector{engine: e}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		// One metric that cannot be gathered must not cost the others.
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(e.Logger().Handler(), slog.LevelWarn),
	}))
	// A restart mends neither a disk nor a link, and would start a long load again, so nothing but silence fails this probe.
	mux.HandleFunc("GET /live", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "live") })
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, r *http.Request) { serveReady(e, w, r) })
	if profiles != nil {
		mux.Handle("GET /debug/pprof/", profiles)
	}
	return mux
}
