package etcd

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path/filepath"

	"github.com/cairn/cairn/aof/disk"
)

const identityFile = "identity.json"

// identity is what a node must remember of its part in etcd. Each change is on disk before any other node hears of it.
type identity struct {
	Node string `json:"node"`
	// Member is the id under which the node is a member, or would become one.
	Member uint64 `json:"member"`
	// Used says that a member may have run under that id. If its log is then missing, so are its votes and
	// promises, and the id must never be used again.
	Used bool `json:"used"`
	// Founding may still be exchanged for another, until Established says that the node belongs to that etcd for good.
	Founding    founding `json:"founding"`
	Established bool     `json:"established"`
}

// loadIdentity returns a new identity if the folder has none, or that of a node which the data directory no longer is.
func loadIdentity(dir, node string) (identity, error) {
	fresh := identity{Node: node}.renewed()
	path := filepath.Join(dir, identityFile)
	text, err := disk.ReadFile(disk.OS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, nil
	}
	if err != nil {
		return fresh, err
	}
	var stored identity
	if err := json.Unmarshal(text, &stored); err != nil {
		return fresh, fmt.Errorf("%s is damaged; if the other nodes are well, remove its folder and this one rejoins: %w", path, err)
	}
	if stored.Node != node {
		return fresh, nil
	}
	return stored, nil
}

func (id identity) save(dir string) error {
	text, err := json.Marshal(id)
	if err != nil {
		return err
	}
	if err := disk.MkdirAll(disk.OS, dir); err != nil {
		return err
	}
	return disk.WriteFile(disk.OS, filepath.Join(dir, identityFile), text)
}

// renewed returns the identity with a member id that nobody has seen.
func (id identity) renewed() identity {
	id.Member = 1 + rand.Uint64N(math.MaxInt64) // Raft reserves 0 and the highest ids
	id.Used = false
	return id
}
