package main

import (
	"github.com/cairn/cairn/engine/cluster"
	"github.com/cairn/cairn/engine/cluster/etcd"
)

// openEtcd is here so that programs which embed a node do not link etcd.
func openEtcd(options cluster.StoreOptions) (cluster.Store, error) {
	store, err := etcd.Open(etcd.Options(options))
	if err != nil {
		return nil, err
	}
	return store, nil
}
