package config

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"
)

// BusOffset is what is added to a node's port to give the one for other nodes, unless cluster-port says otherwise.
const BusOffset = 10000

const minNodeTimeout, maxNodeTimeout = 100, 600_000

// Cluster is the settings of a member of a replicated group.
type Cluster struct {
	Peers []Peer
	// Etcd has the endpoints of an etcd outside the nodes, or nothing if they run their own.
	Etcd         []string
	Name, Secret string
	// Port is 0 for the default: see Config.BusPort.
	Port int
	// NodeTimeout is in milliseconds.
	NodeTimeout int64
	// MinCopies is 0 to go by the size of the group.
	MinCopies int
	// Announce has the parts of this node's address that differ from what it would find out itself.
	Announce Peer
}

// Peer is where a node listens: for clients, and on its bus port for other nodes.
type Peer struct {
	Host    string `json:"host"`
	Port    int    `json:"port"`
	BusPort int    `json:"bus_port"`
}

// Address is where clients connect.
func (p Peer) Address() Address { return Address{p.Host, p.Port} }

// Bus is where other nodes connect.
func (p Peer) Bus() Address { return Address{p.Host, p.BusPort} }

// Timeout is cluster-node-timeout.
func (c *Cluster) Timeout() time.Duration { return time.Duration(c.NodeTimeout) * time.Millisecond }

// InGroup reports whether the node is a member of a replicated group, or is to become one.
func (c *Config) InGroup() bool { return len(c.Cluster.Peers) > 0 || len(c.Cluster.Etcd) > 0 }

// ClientPort is the port by which the node is known to clients.
func (c *Config) ClientPort() int { return cmp.Or(c.Port, c.TLS.Port) }

// BusPort is the port on which the node listens for other nodes.
func (c *Config) BusPort() int { return cmp.Or(c.Cluster.Port, c.ClientPort()+BusOffset) }

// Peers is cluster-peers with every bus port filled in. A peer that names none is taken to be set up like this node.
func (c *Config) Peers() []Peer {
	peers := slices.Clone(c.Cluster.Peers)
	for i, peer := range peers {
		peers[i].BusPort = cmp.Or(peer.BusPort, c.Cluster.Port, peer.Port+BusOffset)
	}
	return peers
}

const errMemoryOnlyMember reason = "a member of a group keeps its copy on disk, so it cannot be memory-only: take out `save \"\"` or `appendonly no`"

// checkGroup refuses settings under which a member could not keep the group's promises.
func (c *Config) checkGroup() error {
	tooHigh := func(peer Peer) bool { return peer.BusPort > maxPort }
	switch {
	case !c.InGroup():
		return nil
	case c.MemoryOnly():
		return errMemoryOnlyMember
	case c.IsReplica():
		return errors.New("a group chooses its own primary: take out replicaof")
	case c.ClientPort() == 0:
		return errors.New("a member of a group needs a port or a tls-port")
	case c.BusPort() > maxPort || slices.ContainsFunc(c.Peers(), tooHigh):
		return errors.New("a port plus 10,000 is above 65535: set cluster-port")
	case c.Cluster.NodeTimeout < minNodeTimeout || c.Cluster.NodeTimeout > maxNodeTimeout:
		return fmt.Errorf("cluster-node-timeout must be between %d and %d milliseconds", minNodeTimeout, maxNodeTimeout)
	}
	return nil
}

func (c *Config) cluster() table {
	g := &c.Cluster
	return table{
		{"cluster-peers", "", "", commaList(&g.Peers, parsePeer, formatPeer), fixed | several, "The nodes that found the group, as `host:port` or `host:port@bus-port`, separated by commas."},
		{"cluster-secret", "", "", text(&g.Secret), fixed | secret, "The secret from which the nodes authenticate each other and encrypt their traffic."},
		{"cluster-etcd", "", "", commaList(&g.Etcd, parseEndpoint, verbatim), fixed | several | secret, "The endpoints of an existing etcd, separated by commas; empty for one inside the nodes."},
		{"cluster-name", "", "cairn", groupName(&g.Name), fixed, "The name under which Sentinel clients find the group, and etcd keeps its record."},
		{"cluster-port", "", "0", integer(&g.Port, 0, maxPort), fixed, "The port for other nodes; 0 for `port` plus 10,000."},
		{"cluster-node-timeout", "", "2000", integer(&g.NodeTimeout, 0, maxInt64), ofGroup, "Milliseconds after which a node that is silent or slow is done without."},
		{"cluster-min-copies", "", "0", integer(&g.MinCopies, 0, maxInt32), fixed, "Nodes that must have each write; 0 for 2, or for 1 in a group of fewer than three."},
		{"cluster-announce-ip", "", "", text(&g.Announce.Host), ofGroup, "The host under which clients and other nodes reach this node; empty for its entry in `cluster-peers`, or else the address that it connects from."},
		{"cluster-announce-port", "", "0", integer(&g.Announce.Port, 0, maxPort), ofGroup, "The port for clients likewise."},
		{"cluster-announce-bus-port", "", "0", integer(&g.Announce.BusPort, 0, maxPort), ofGroup, "The port for other nodes likewise."},
	}
}

// commaList takes items that are separated by commas, spaces or both.
func commaList[T comparable](to *[]T, parseItem func(string) (T, error), formatItem func(T) string) flag.Value {
	parse := func(text string) (items []T, _ error) {
		for word := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			item, err := parseItem(word)
			if err != nil {
				return nil, err
			}
			if slices.Contains(items, item) {
				return nil, reason("an address is listed twice")
			}
			items = append(items, item)
		}
		return items, nil
	}
	format := func(items []T) string {
		var words []string
		for _, item := range items {
			words = append(words, formatItem(item))
		}
		return strings.Join(words, ",")
	}
	return bound[[]T]{to, parse, format}
}

func parsePeer(text string) (peer Peer, _ error) {
	address, bus, namesBus := strings.Cut(text, "@")
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || integer(&peer.Port, 1, maxPort).Set(port) != nil || namesBus && integer(&peer.BusPort, 1, maxPort).Set(bus) != nil {
		return peer, reason(strconv.Quote(text) + " is not host:port or host:port@bus-port")
	}
	peer.Host = host
	return peer, nil
}

func formatPeer(peer Peer) string {
	if peer.BusPort == 0 {
		return peer.Address().String()
	}
	return peer.Address().String() + "@" + strconv.Itoa(peer.BusPort)
}

// parseEndpoint does not quote the text, which may have a password.
func parseEndpoint(text string) (string, error) {
	if !strings.Contains(text, ":") {
		return "", reason("an endpoint is host:port, or an http or https URL")
	}
	return text, nil
}

// groupName keeps to what can stand in a line of INFO, a message of Sentinel's and a key of etcd.
func groupName(to *string) flag.Value {
	parse := func(name string) (string, error) {
		isOdd := func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(".-_", r)
		}
		if name == "" || strings.ContainsFunc(name, isOdd) {
			return "", reason("a name has letters, digits, dots, dashes and underscores")
		}
		return name, nil
	}
	return bound[string]{to, parse, verbatim}
}
