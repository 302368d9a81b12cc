// Package aof is Cairn's write log: its format, the writer with its group
// commit, and the reader that tells a torn tail from damage.
//
// A log is a directory of segments. A segment is a header and then frames. A
// frame is one group commit, and holds whole records. A record is one atomic
// unit of commands, and has a sequence number, counted from 1.
//
// Writer says what appended, written, safe and synced mean, and gives the order of locks.
package aof
