package engine

import (
	"bytes"
	"slices"

	"github.com/cairn/cairn/engine/value"
)

const (
	// LongWrite is the work, in elements, above which a write's new value is made outside the engine lock.
	LongWrite = 8 * LongReply
	// maxDrafting bounds the memory of values that no key has yet.
	maxDrafting = 4
)

// A draft is the value that a long write will store. It is made from clones
// while the client waits, and then the request runs again from its admission
// on. That run takes the draft only if it would make the same value itself.
type draft struct {
	sources []draftSource
	objects map[value.Object]bool // of the sources
	limits  value.Limits
	result  value.Value
	// made says that result is there; spoiled, that a source's Object has been edited.
	made, spoiled bool
}

// draftSource is a key as the draft saw it. Its Object is only compared.
type draftSource struct {
	name []byte
	value.Value
}

// drafts are those whose requests have yet to run again.
type drafts struct {
	open []*draft
	// making counts the goroutines, which may outlast their clients.
	making int
}

// ShouldDraft reports whether a write that takes so much work should call Draft.
func (c *Call) ShouldDraft(elements int) bool {
	return elements > LongWrite && c.CanBlock() && c.Client.draft == nil && !c.Client.inputEnded && c.engine.drafts.making < maxDrafting
}

// Draft is the last act of a handler that has neither changed nor replied. It has derive
// run on another goroutine, and the command again after that. derive may use
// only the limits and what it owns: copies of arguments, and clones of the named
// keys' values. It reports false to leave the work to the handler.
func (c *Call) Draft(names [][]byte, derive func() (value.Value, bool)) {
	e := c.engine
	client := c.Client
	d := &draft{objects: map[value.Object]bool{}, limits: *c.Limits()}
	for _, name := range names {
		k := c.lookUp(c.DB(), name)
		seen := k.Value
		seen.Packed = bytes.Clone(seen.Packed)
		d.objects[seen.Object] = seen.Object != nil
		d.sources = append(d.sources, draftSource{bytes.Clone(name), seen})
		c.Done(k)
	}
	w := &Wait{client: client, throttles: true}
	client.wait = w
	client.draft = d
	c.blocked = true
	e.drafts.open = append(e.drafts.open, d)
	e.drafts.making++
	derive = c.timedDraft(derive)
	go func() {
		result, made := derive()
		e.lock()
		defer e.unlock()
		d.result = result
		d.made = made
		e.drafts.making--
		if client.wait == w {
			w.end()
		}
	}()
}

// Drafted returns what Draft has made for this request, unless its sources have changed since.
func (c *Call) Drafted() (value.Value, bool) {
	d := c.Client.draft
	if d == nil || !d.made || d.spoiled || d.limits != *c.Limits() || slices.ContainsFunc(d.sources, c.wasReplaced) {
		return value.Value{}, false
	}
	return d.result, true
}

func (c *Call) wasReplaced(source draftSource) bool {
	k := c.lookUp(c.DB(), source.name)
	defer c.Done(k)
	return k.Value.Kind != source.Kind || k.Value.Object != source.Object || !bytes.Equal(k.Value.Packed, source.Packed)
}

// spoil notes that an object is about to change.
func (all *drafts) spoil(object value.Object) {
	for _, d := range all.open {
		d.spoiled = d.spoiled || d.objects[object]
	}
}

func (client *Client) dropDraft() {
	all := &client.engine.drafts
	all.open = slices.DeleteFunc(all.open, func(d *draft) bool { return d == client.draft })
	client.draft = nil
}
