package broker

import (
	"encoding/binary"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

var errWithheld = fmt.Errorf("the file is withheld: %w", unix.EACCES)

type fileID struct{ device, inode uint64 }

func idOf(info *unix.Stat_t) fileID { return fileID{info.Dev, info.Ino} }

// madeFiles are the files with a secret's name that the command made, such as a test's key or a copy of .env.example.
// One stops counting when something outside writes to it, since that is how the person fills in a real key.
type madeFiles struct {
	mutex   sync.Mutex
	inotify int
	watches map[fileID]int32
	files   map[int32]*madeFile
}

type madeFile struct {
	id          fileID
	openOutside bool
	// writers counts the command's descriptors for writing. Any reader's close resets openOutside, so that alone would
	// miss a slow writer outside, as in `fetch-key >>.env`.
	writers int
}

// noteDescriptor notes a descriptor that the command is about to get.
func (f *madeFile) noteDescriptor(fd int) {
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
		f.writers++
	}
}

func watchMadeFiles() (*madeFiles, error) {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("inotify: %w", err)
	}
	return &madeFiles{inotify: fd, watches: map[fileID]int32{}, files: map[int32]*madeFile{}}, nil
}

// add counts a file as made. One that cannot be watched stays withheld.
func (m *madeFiles) add(file int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.catchUp(false)
	var info unix.Stat_t
	watch, err := unix.InotifyAddWatch(m.inotify, ownLink(file), unix.IN_OPEN|unix.IN_MODIFY|unix.IN_CLOSE)
	if err == nil && unix.Fstat(file, &info) == nil {
		m.watches[idOf(&info)] = int32(watch)
		m.files[int32(watch)] = &madeFile{id: idOf(&info)}
		m.files[int32(watch)].noteDescriptor(file)
	}
}

func (m *madeFiles) has(info *unix.Stat_t) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.catchUp(false)
	_, made := m.watches[idOf(info)]
	return made
}

// open opens a file only if the command made it.
func (m *madeFiles) open(info *unix.Stat_t, open func() (int, error)) (int, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.catchUp(false)
	watch, made := m.watches[idOf(info)]
	if !made || info.Mode&unix.S_IFMT == unix.S_IFIFO {
		return 0, errWithheld
	}
	defer m.catchUp(true)
	fd, err := open()
	if err == nil {
		m.files[watch].noteDescriptor(fd)
	}
	return fd, err
}

// catchUp reads what has happened to the files. The broker makes every open inside, so any other is from outside.
func (m *madeFiles) catchUp(brokerOpened bool) {
	buffer := make([]byte, 256*unix.SizeofInotifyEvent)
	for {
		size, err := unix.Read(m.inotify, buffer)
		if err != nil {
			return // none is left
		}
		// Events of a watch on a file carry no name, so all are of one size.
		events := make([]unix.InotifyEvent, size/unix.SizeofInotifyEvent)
		_, _ = binary.Decode(buffer[:size], binary.NativeEndian, events)
		for _, event := range events {
			m.note(event, brokerOpened)
		}
	}
}

func (m *madeFiles) note(event unix.InotifyEvent, brokerOpened bool) {
	switch file := m.files[event.Wd]; {
	case event.Mask&unix.IN_Q_OVERFLOW != 0:
		clear(m.watches)
		clear(m.files)
	case file == nil:
	case event.Mask&unix.IN_IGNORED != 0, event.Mask&unix.IN_MODIFY != 0 && (file.openOutside || file.writers == 0):
		delete(m.watches, file.id)
		delete(m.files, event.Wd)
	case event.Mask&unix.IN_OPEN != 0 && !brokerOpened:
		file.openOutside = true
	case event.Mask&unix.IN_CLOSE_NOWRITE != 0:
		file.openOutside = false
	case event.Mask&unix.IN_CLOSE_WRITE != 0:
		file.writers = max(file.writers-1, 0)
	}
}
