package main

import (
	"net/http"
	"net/http/pprof"
)

// profiles serves Go's profiles on the HTTP port. Importing pprof also adds them to
// http.DefaultServeMux, so no package that other programs embed may do it.
func profiles() http.Handler {
	mux := http.NewServeMux()
	// Not pprof's cmdline, since the command line may hold a password.
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}
