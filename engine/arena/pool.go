package arena

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	pageSize         = 128 << 10
	chunkSize        = 32 << 20
	hugePageSize     = 2 << 20
	pagesPerChunk    = chunkSize / pageSize
	pagesPerHugePage = hugePageSize / pageSize
	maxChunks        = 1 << (RefBits - 1) * alignment / chunkSize

	// Capacity is the most that all small blocks of a process can take.
	Capacity = int64(maxChunks) * chunkSize

	noBlock = 0xffff
)

type pageID uint32

func (id pageID) state() *page { return &pool.states[id/pagesPerChunk][id%pagesPerChunk] }
func (id pageID) first() Ref   { return Ref(id) * (pageSize / alignment) }

// page is the bookkeeping of a page. It belongs to the arena that owns the page.
type page struct {
	pagesAt, openAt int32
	used, capacity  uint16
	// freeHead starts a list of holes, each of which holds the offset of the next.
	freeHead uint16
	class    uint8
	leaving  bool
	// common says that the page's blocks are lent to other arenas.
	common bool
}

// pagePool is shared by the process because a Ref is an address in it.
// A chunk's entries are written once, before any of its pages is handed out.
type pagePool struct {
	memory [maxChunks]*[chunkSize]byte
	states [maxChunks]*[pagesPerChunk]page
	inUse  atomic.Int64

	mu sync.Mutex
	// Free pages are warm while they hold memory, and cold once the system has it back.
	warm, cold []pageID
	coldIn     [maxChunks]int16
	// unneeded is the fewest warm pages there have been since the last Trim.
	unneeded int
	// tending says that a call of tend is to come, as one is while there are warm pages.
	tending bool
	// The next page never issued: in a chunk of huge pages, and in one without.
	nextDense, nextSparse pageID
	// upcoming, unless 0, starts the chunk of huge pages that follows nextDense's.
	upcoming pageID
	chunks   pageID
}

var pool pagePool

// get returns a page. A new one that will stay sparse is kept out of huge pages, which are resident as a whole.
func (p *pagePool) get(sparse bool) (id pageID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inUse.Add(pageSize)
	if n := len(p.warm); n > 0 {
		id = p.warm[n-1]
		p.warm = p.warm[:n-1]
		p.unneeded = min(p.unneeded, n-1)
		return id
	}
	if n := len(p.cold); n > 0 {
		id = p.cold[n-1]
		p.cold = p.cold[:n-1]
		chunk := id / pagesPerChunk
		p.coldIn[chunk]--
		if p.coldIn[chunk] == 0 {
			allowHugePages(p.memory[chunk][:], true)
		}
		return id
	}
	if sparse {
		if p.nextSparse%pagesPerChunk == 0 {
			p.nextSparse = p.addChunk(true)
		}
		p.nextSparse++
		return p.nextSparse - 1
	}
	if p.nextDense%pagesPerChunk == 0 {
		p.nextDense = p.upcomingChunk()
		p.upcoming = 0
	}
	if p.nextDense%pagesPerHugePage == pagesPerHugePage/2 {
		p.prepareHugePage(p.nextDense + pagesPerHugePage/2)
	}
	p.nextDense++
	return p.nextDense - 1
}

func (p *pagePool) upcomingChunk() pageID {
	if p.upcoming == 0 {
		p.upcoming = p.addChunk(false)
	}
	return p.upcoming
}

// prepareHugePage has the kernel supply the next huge page before it is needed. Otherwise its
// first user would wait for it under the engine lock, for milliseconds on a virtual machine.
func (p *pagePool) prepareHugePage(first pageID) {
	if first%pagesPerChunk == 0 {
		first = p.upcomingChunk()
	}
	go populate(p.memory[first/pagesPerChunk][first%pagesPerChunk*pageSize:][:hugePageSize])
}

// addChunk returns the first page of a new chunk.
func (p *pagePool) addChunk(sparse bool) pageID {
	chunk := p.chunks
	p.chunks++
	p.memory[chunk], p.states[chunk] = mapChunk(), new([pagesPerChunk]page)
	allowHugePages(p.memory[chunk][:], !sparse)
	if sparse {
		// As if one page were always cold, so that huge pages stay off.
		p.coldIn[chunk] = 1
	}
	// Page 0 is never issued, so that no block has the zero Ref.
	return max(chunk*pagesPerChunk, 1)
}

func (p *pagePool) put(ids ...pageID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inUse.Add(-pageSize * int64(len(ids)))
	p.warm = append(p.warm, ids...)
	p.tendLater()
}

// mapChunk maps more than a chunk, to align it. That leaves a system page or more after it, for Overread.
func mapChunk() *[chunkSize]byte {
	memory, err := unix.Mmap(-1, 0, chunkSize+hugePageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		// As when Go's own heap cannot grow. What was acknowledged is in the log.
		panic(fmt.Errorf("out of memory: %w", err))
	}
	return (*[chunkSize]byte)(memory[-uintptr(unsafe.Pointer(&memory[0]))%hugePageSize:])
}

// InUse is the size of the pages that all arenas hold.
func InUse() int64 { return pool.inUse.Load() }

// Resident is the most memory that pages can take now: those in use, and the free ones that the system has not got back.
func Resident() int64 {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return InUse() + int64(len(pool.warm))*pageSize
}

// tendInterval is how long a free page stays warm at least, in case it is needed again.
const tendInterval = 450 * time.Millisecond

// tendLater needs p.mu. The pool sees to itself, since pages may be freed after the last node has closed.
func (p *pagePool) tendLater() {
	if !p.tending && len(p.warm) > 0 {
		p.tending = true
		time.AfterFunc(tendInterval, p.tend)
	}
}

func (p *pagePool) tend() {
	p.trim(false)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tending = false
	p.tendLater()
}

// Trim gives the system the free pages that nobody has needed since the last
// call. It takes a while, so call it with no lock held.
func Trim() { pool.trim(false) }

// TrimAll is Trim for all free pages, for a caller that knows they will not be needed soon.
func TrimAll() { pool.trim(true) }

func (p *pagePool) trim(all bool) {
	p.mu.Lock()
	if all {
		p.unneeded = len(p.warm)
	}
	idle := slices.Clone(p.warm[:p.unneeded])
	p.warm = slices.Delete(p.warm, 0, p.unneeded)
	p.unneeded = len(p.warm)
	for _, id := range idle {
		// Otherwise the kernel would fill the gaps again to make huge pages.
		chunk := id / pagesPerChunk
		p.coldIn[chunk]++
		if p.coldIn[chunk] == 1 {
			allowHugePages(p.memory[chunk][:], false)
		}
	}
	p.mu.Unlock()

	// Falling order, so that pages are reused in rising order and chunks fill up.
	slices.SortFunc(idle, func(x, y pageID) int { return int(y) - int(x) })
	for _, id := range idle {
		start := id % pagesPerChunk * pageSize
		_ = unix.Madvise(p.memory[id/pagesPerChunk][start:start+pageSize], releaseAdvice) // only advice
	}
	p.mu.Lock()
	p.cold = append(p.cold, idle...)
	p.mu.Unlock()
}
