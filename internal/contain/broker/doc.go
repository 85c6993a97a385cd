// Package broker opens, renames and links files on behalf of a contained command, so that a file can be withheld by its
// name. A mount or a Landlock rule binds to a file that exists, and misses one that is added or replaced later.
// It also connects sockets, so that the command reaches its own Unix sockets and no others.
//
// A seccomp filter stops each such call and hands it to the broker, which runs in the same sandbox with the same
// rights. The broker makes the call itself and passes the descriptor back. It never lets the kernel repeat a call that
// it has checked, since another thread could change the path meanwhile.
package broker
