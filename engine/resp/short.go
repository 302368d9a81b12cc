package resp

import "encoding/binary"

// Most of a long reply is short strings. Each is written with one check for
// room, and with no branch on its length, which no processor could predict.
const maxShort = 99

type shortRoom [128]byte

// shortHeaders hold the header of each length, with its own size in the top byte.
var shortHeaders = func() (headers [maxShort + 1]uint64) {
	for length := range headers {
		var word [8]byte
		size := len(header(word[:0], '$', length))
		headers[length] = binary.LittleEndian.Uint64(word[:]) | uint64(size)<<56
	}
	return headers
}()

// shortRoom is the space after Buf, or nil if Buf must grow or be flushed first.
func (w *Writer) shortRoom() *shortRoom {
	at := len(w.Buf)
	if cap(w.Buf)-at < len(shortRoom{}) || at >= ChunkSize && w.Flush != nil {
		return nil
	}
	return (*shortRoom)(w.Buf[at : at+len(shortRoom{})])
}

func putShortHeader(room *shortRoom, length int) (size int) {
	binary.LittleEndian.PutUint64(room[:], shortHeaders[length])
	return int(shortHeaders[length] >> 56)
}

func (w *Writer) endShort(room *shortRoom, size int) {
	binary.LittleEndian.PutUint16(room[size:], '\r'|'\n'<<8)
	w.Buf = w.Buf[:len(w.Buf)+size+2]
}
