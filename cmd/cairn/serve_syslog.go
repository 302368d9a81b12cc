package main

import (
	"log/syslog"
	"strings"
)

// syslogAddress is where syslog listens.
type syslogAddress struct{ network, address string }

// systemSyslog has package syslog look in the usual places.
var systemSyslog syslogAddress

// syslogSink takes the lines of a slog.TextHandler.
type syslogSink struct {
	address  syslogAddress
	facility syslog.Priority
	ident    string
	// writer is nil until syslog has answered once. From then on it reconnects by itself.
	writer *syslog.Writer
}

func (s *syslogSink) connect() (err error) {
	if s.writer == nil {
		s.writer, err = syslog.Dial(s.address.network, s.address.address, s.facility, s.ident)
	}
	return err
}

// Write leaves out the time and the level, for which syslog has fields of its own.
func (s *syslogSink) Write(line []byte) (int, error) {
	if err := s.connect(); err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(line), " level=")
	level, message, _ := strings.Cut(rest, " ")
	send := s.writer.Debug
	switch level {
	case "ERROR":
		send = s.writer.Err
	case "WARN":
		send = s.writer.Warning
	case "INFO":
		send = s.writer.Notice
	}
	return len(line), send(message)
}
