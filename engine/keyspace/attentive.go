package keyspace

import "io"

// attendEvery is how many bytes of one value a walker may write before it looks at what has been set aside.
const attendEvery = 512 << 10

// AttentiveWriter is what the walker of a Cut writes a huge value through. Clients' writes pause while too
// many old values are set aside, and they must not have to wait until the end of that one value.
type AttentiveWriter struct {
	To io.Writer
	// Attend takes what has been set aside. It is called between two writes, and must not write to To.
	Attend func() error

	unattended int
}

func (w *AttentiveWriter) Write(data []byte) (int, error) {
	w.unattended += len(data)
	if w.unattended > attendEvery {
		w.unattended = 0
		if err := w.Attend(); err != nil {
			return 0, err
		}
	}
	return w.To.Write(data)
}
