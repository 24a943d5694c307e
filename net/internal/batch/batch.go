//go:build linux

// Package batch moves messages through a non-blocking descriptor, many to a
// system call. It bypasses Go's poller, and allocates only when it is set up.
// Its calls go through package syscall, since unix reaches that by two more jumps.
package batch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Size is how many messages go to one system call.
const Size = 32

// Name holds a sockaddr of any family that is used here.
type Name = unix.RawSockaddrInet6

// header is the kernel's struct mmsghdr.
type header struct {
	unix.Msghdr
	length uint32
}

// slots is the memory of one batch.
type slots struct {
	fd      int
	headers [Size]header
	vectors [Size]unix.Iovec
	names   [Size]Name
	buffers [Size][]byte
}

func (s *slots) init(fd, longest int) {
	const cacheLine = 64
	stride := (longest + cacheLine - 1) &^ (cacheLine - 1)
	memory := make([]byte, Size*stride)
	clear(memory) // fault the pages in now
	s.fd = fd
	for i := range s.headers {
		s.buffers[i] = memory[i*stride:][:longest:longest]
		s.vectors[i].Base = &s.buffers[i][0]
		s.vectors[i].SetLen(longest)
		h := &s.headers[i]
		h.Name, h.Namelen, h.Iov = (*byte)(unsafe.Pointer(&s.names[i])), unix.SizeofSockaddrInet6, &s.vectors[i]
		h.SetIovlen(1)
	}
}
