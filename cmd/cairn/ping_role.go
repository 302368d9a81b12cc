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
	info := reply.String()
	wanted := "role:" + map[string]string{"primary": "master", "replica": "slave"}[role]
	if strings.Contains(info, "\ngroup_state:") {
		wanted = "group_serves_as_" + role + ":1"
	}
	if !strings.Contains(info, "\n"+wanted+"\r") {
		return fmt.Errorf("it does not serve as a %s", role)
	}
	return nil
}
