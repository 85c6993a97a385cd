package contain

import (
	"encoding/binary"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

type filter = []bpf.Instruction

// syscallFilter closes what namespaces leave open, in the form that bubblewrap loads.
func syscallFilter() ([]byte, error) {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil, errors.New("it needs an x86-64 or ARM64 processor")
	}
	const x32Calls, socketTypeMask = 0x40000000, 0xf
	var (
		// Fields of struct seccomp_data. The kernel reads only the low half of these arguments, and so does the filter.
		loadCall, loadArch    = bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.LoadAbsolute{Off: 4, Size: 4}
		loadFirst, loadSecond = bpf.LoadAbsolute{Off: 16, Size: 4}, bpf.LoadAbsolute{Off: 24, Size: 4}

		allow  = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
		deny   = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
		absent = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
		kill   = bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS}
	)
	// oneOf answers whether the loaded value is among values.
	oneOf := func(yes, no bpf.Instruction, values ...uint32) (f filter) {
		for _, value := range values {
			f = append(f, when(value, filter{yes})...)
		}
		return append(f, no)
	}
	// A datagram can be sent to any path without a connection, which is what the broker checks.
	connectedOnly := slices.Concat(filter{loadSecond, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: socketTypeMask}},
		oneOf(allow, deny, unix.SOCK_STREAM, unix.SOCK_SEQPACKET))
	program, err := bpf.Assemble(slices.Concat(
		// Another instruction set numbers its calls differently.
		filter{loadArch, bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1}, kill},
		filter{loadCall, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Calls, SkipTrue: 1}, absent},
		// A network namespace does not stop a connection to a hypervisor.
		when(unix.SYS_SOCKET, filter{loadFirst}, when(unix.AF_UNIX, connectedOnly),
			oneOf(allow, deny, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)),
		when(unix.SYS_SOCKETPAIR, connectedOnly),
		// These type into the user's shell, or change what its terminal is.
		when(unix.SYS_IOCTL, filter{loadSecond}, oneOf(deny, allow, unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD)),
		// A ring makes sockets unseen, and the kernel's keyrings hold credentials. The others would open a file without
		// the broker, or under a name that it does not know.
		oneOf(absent, allow, unix.SYS_IO_URING_SETUP, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR, unix.SYS_FSOPEN),
	))
	if err != nil {
		return nil, err
	}
	return binary.Append(nil, binary.NativeEndian, program)
}

// when runs the parts, which must end in an answer, if the loaded value is this one.
func when(value uint32, parts ...filter) filter {
	body := slices.Concat(parts...)
	return append(filter{bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipFalse: uint8(len(body))}}, body...)
}
