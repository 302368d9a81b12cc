package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/engine/resp"
)

// expectRole asks what /ready?role= does. INFO has the answer on a member of a group and on any other server.
func expectRole(server *bufio.ReadWriter, role string) error {
	server.Write(resp.AppendRequest(nil, "INFO", "replication", "group"))
	if err := server.Flush(); err != nil {
		return err
	}
	reply, err := resp.ReadReply(server.Reader)
	if err != nil {
		return err
	}
	if reply.IsError() {
		return errors.New(reply.String())
	}
	switch served := servedRole(reply.String()); {
	case served == "":
		return errors.New("it serves in no role: its group is down, or it is not in sync")
	case role != served && role != "any":
		return fmt.Errorf("it does not serve as a %s", role)
	}
	return nil
}

// servedRole is empty for a member of a group that has none for now.
func servedRole(info string) string {
	has := func(line string) bool { return strings.Contains(info, "\n"+line+"\r") }
	isLone := !strings.Contains(info, "\ngroup_state:")
	switch {
	case has("group_serves_as_primary:1"), isLone && has("role:master"):
		return "primary"
	case has("group_serves_as_replica:1"), isLone && has("role:slave"):
		return "replica"
	}
	return ""
}
