// Package payloads tests DUMP and RESTORE between Cairn and the real servers.
package payloads
