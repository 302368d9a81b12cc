//go:build !amd64

package hll

func (r *Registers) merge(from *packed) { r.mergeByWords(from) }
func (r *Registers) pack(to *packed)    { r.packByWords(to) }
