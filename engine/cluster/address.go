package cluster

import (
	"cmp"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/engine/cluster/protocol"
	"github.com/cairn/cairn/engine/config"
)

// A node's address is the first of these that there is:
//
//  1. What cluster-announce-ip says.
//  2. The entry of cluster-peers at which it listens, or has been known, or meets itself when it calls.
//  3. The address from which it calls: a peer that belongs to a group already, or else the outside etcd.

// ownEntryPatience is for how long an entry that does not answer may still turn out to be the node's own, as when its name is new.
const ownEntryPatience = 15 * time.Second

// guessAddress settles the address if that takes no call.
func (m *Member) guessAddress() {
	settings := m.engine.Config()
	var known protocol.Member
	if saved := m.options.Saved; saved != nil {
		known, _ = saved.Member(m.options.ID)
	}
	isOwn := func(peer config.Peer) bool {
		return peer == m.addressOn(peer.Host) && (slices.Contains(settings.Bind, peer.Host) || peer == known.Peer)
	}
	switch i := slices.IndexFunc(m.settings.Founders, isOwn); {
	case settings.Cluster.Announce.Host != "":
		m.setAddress(m.addressOn(settings.Cluster.Announce.Host))
	case i >= 0:
		m.setAddress(m.settings.Founders[i])
	case len(m.settings.Founders) == 0:
		go m.faceEtcd()
	}
}

// learnAddress looks at what the peer at the other end of a call has said.
func (m *Member) learnAddress(peer config.Peer, call net.Conn, report *protocol.Report) {
	if !slices.Contains(m.settings.Founders, peer) {
		return
	}
	if report.From.ID == m.options.ID {
		m.setAddress(peer)
		return
	}
	var areAllOthers bool
	m.note(func(f *findings) {
		if !slices.Contains(f.met, peer) {
			f.met = append(f.met, peer)
		}
		areAllOthers = len(f.met) == len(m.settings.Founders)
	})
	if report.Record != nil && (areAllOthers || now()-m.started >= ownEntryPatience) {
		m.setAddress(m.addressOn(m.ownHost(call.LocalAddr())))
	}
}

// faceEtcd asks the kernel from which address it would reach etcd. No packet is sent.
func (m *Member) faceEtcd() {
	endpoint := m.engine.Config().Cluster.Etcd[0]
	if parsed, err := url.Parse(endpoint); err == nil && strings.Contains(endpoint, "://") {
		endpoint = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "2379"))
	}
	for ok := true; ok; ok = m.sleep(m.settings.Timeout) {
		probe, err := new(net.Dialer).DialContext(m.life, "udp", endpoint)
		if err != nil {
			m.logger.Warn("this node cannot tell its own address; cluster-announce-ip gives it", "error", err)
			continue
		}
		m.setAddress(m.addressOn(m.ownHost(probe.LocalAddr())))
		_ = probe.Close() // it was never used
		return
	}
}

// ownHost is the host of a local address, unless the node listens only elsewhere.
func (m *Member) ownHost(local net.Addr) string {
	host, _, _ := net.SplitHostPort(local.String()) // it has a port
	var first string
	for _, bind := range m.engine.Config().Bind {
		bind = strings.TrimPrefix(bind, "-")
		ip, err := netip.ParseAddr(bind)
		if bind == host || strings.HasSuffix(bind, "*") || err == nil && ip.IsUnspecified() {
			return host
		}
		first = cmp.Or(first, bind)
	}
	return cmp.Or(first, host)
}

func (m *Member) addressOn(host string) config.Peer {
	settings := m.engine.Config()
	announce := settings.Cluster.Announce
	return config.Peer{Host: host, Port: cmp.Or(announce.Port, settings.ClientPort()), BusPort: cmp.Or(announce.BusPort, settings.BusPort())}
}

// setAddress does so once in a run, because the embedded etcd is known by it too.
func (m *Member) setAddress(address config.Peer) {
	m.note(func(f *findings) { f.address = cmp.Or(f.address, address) })
}
