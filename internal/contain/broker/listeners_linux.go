package broker

import (
	"encoding/binary"
	"syscall"

	"golang.org/x/sys/unix"
)

// The kernel's struct unix_diag_req, and its struct unix_diag_msg with the one attribute that is asked for.
type (
	socketQuery struct {
		Header     unix.NlMsghdr
		Family     uint8
		_          [3]uint8
		States     uint32
		_          uint32
		Attributes uint32
		_          [2]uint32
	}
	socketReport struct {
		_             [16]uint8
		Attribute     unix.RtAttr
		Inode, Device uint32
	}
)

const (
	listeningState = 1 << unix.BPF_TCP_LISTEN
	showFile       = 2 // UDIAG_SHOW_VFS
	fileAttribute  = 1 // UNIX_DIAG_VFS
	minorBits      = 20
)

// listensInside reports whether a socket of the sandbox's own network namespace listens at this file. It compares the
// files themselves, since a name can be moved or linked.
func listensInside(file int) (bool, error) {
	var info unix.Stat_t
	if err := unix.Fstat(file, &info); err != nil {
		return false, err
	}
	kernel, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false, err
	}
	defer unix.Close(kernel)
	query := socketQuery{Family: unix.AF_UNIX, States: listeningState, Attributes: showFile}
	query.Header = unix.NlMsghdr{
		Len: uint32(binary.Size(query)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
	}
	request, err := binary.Append(nil, binary.NativeEndian, query)
	if err != nil {
		return false, err
	}
	if _, err := unix.Write(kernel, request); err != nil {
		return false, err
	}
	for {
		messages, err := receiveFromKernel(kernel)
		if err != nil {
			return false, err
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY { // the list has ended
				return false, nil
			}
			if boundFile(message.Data) == idOf(&info) {
				return true, nil
			}
		}
	}
}

// receiveFromKernel skips what another process sent, which could describe any socket.
func receiveFromKernel(netlink int) ([]syscall.NetlinkMessage, error) {
	buffer := make([]byte, 32<<10)
	size, sender, err := unix.Recvfrom(netlink, buffer, 0)
	if err != nil {
		return nil, err
	}
	if from, ok := sender.(*unix.SockaddrNetlink); !ok || from.Pid != 0 {
		return nil, nil
	}
	return syscall.ParseNetlinkMessage(buffer[:size])
}

// boundFile is zero for a socket that has no file.
func boundFile(data []byte) fileID {
	var report socketReport
	_, err := binary.Decode(data, binary.NativeEndian, &report)
	if err != nil || report.Attribute.Type != fileAttribute {
		return fileID{}
	}
	return fileID{unix.Mkdev(report.Device>>minorBits, report.Device&(1<<minorBits-1)), uint64(report.Inode)}
}
