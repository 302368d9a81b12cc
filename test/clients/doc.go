// Package clients runs real client libraries, job queues and an exporter, with
// their default settings, against the built binary and across a kill -9.
//
// The programs in testdata are applications that check their own results. They
// find the server's port in PORT. One that prints the line "crash" gets a line
// back once the server has been killed and is serving again, and the last line
// that each prints is "done".
//
// To tell a fault of Cairn from one of a client, run the same tests on Redis:
//
//	go test ./test/clients -redis
package clients
