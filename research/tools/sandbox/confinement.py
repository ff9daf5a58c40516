"""Confines the calling process for good: Landlock says which files it may open, and seccomp which calls it may make."""

import ctypes
import errno
import os
import struct
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Landlock's calls have the same numbers on every architecture.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
WRITE_FILE, READ_FILE, READ_DIR, REMOVE_DIR, REMOVE_FILE, MAKE_DIR, MAKE_REG = (1 << n for n in (1, 2, 3, 4, 5, 7, 8))
REFER, TRUNCATE = 1 << 13, 1 << 14
RIGHTS_BY_VERSION = {1: REFER - 1, 2: TRUNCATE - 1, 3: 2 * TRUNCATE - 1}
READ = READ_FILE | READ_DIR
CHANGE = READ | WRITE_FILE | REMOVE_DIR | REMOVE_FILE | MAKE_DIR | MAKE_REG | REFER | TRUNCATE
SET_PARENT_DEATH_SIGNAL, SET_NO_NEW_PRIVILEGES, SIGKILL = 1, 38, 9

# Any other call fails. So there are no sockets, processes, threads, links, or signals to others.
ALLOWED = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 fsync fdatasync ftruncate
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk munmap mremap mprotect madvise futex getrandom uname sysinfo getrusage times sched_getaffinity sched_yield
    getpid gettid getuid geteuid getgid getegid rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall
    clock_gettime clock_getres gettimeofday time nanosleep clock_nanosleep select pselect6 poll ppoll exit exit_group
"""
# Landlock doesn't cover these. They succeed and do nothing, so that copying a file works.
IGNORED = "chmod fchmod fchmodat utimensat"
# Duplicating, flags and locks. Other commands can signal another process.
FCNTL_COMMANDS = (0, 1, 2, 3, 4, 5, 6, 7, 1030)
MAP_SHARED = 1


def confine(readable: Iterable[str], listable: Iterable[str], writable: str) -> None:
    """Raises if any part can't be applied."""
    import pyseccomp  # it looks for libseccomp by starting a program, so it comes first

    if len(list(Path("/proc/self/task").iterdir())) > 1:
        raise OSError("another thread is running, which would stay unconfined")
    _call("prctl", SET_PARENT_DEATH_SIGNAL, SIGKILL, 0, 0, 0)
    _call("prctl", SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    rights = dict.fromkeys(listable, READ_DIR) | dict.fromkeys(readable, READ)
    _restrict_files(rights | {writable: CHANGE, os.devnull: CHANGE})

    calls = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))

    def rule(name: str, *conditions: object, action: int = pyseccomp.ALLOW) -> None:
        with suppress(ValueError):  # a call that this libseccomp doesn't know stays refused
            calls.add_rule(action, pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name), *conditions)

    for name in ALLOWED.split():
        rule(name)
    for name in IGNORED.split():
        rule(name, action=pyseccomp.ERRNO(0))
    for command in FCNTL_COMMANDS:
        rule("fcntl", pyseccomp.Arg(1, pyseccomp.EQ, command))
    # Before its third version, Landlock lets a file that is opened for reading be truncated.
    for mask, flags in ((os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)):
        rule("open", pyseccomp.Arg(1, pyseccomp.MASKED_EQ, mask, flags))
        rule("openat", pyseccomp.Arg(2, pyseccomp.MASKED_EQ, mask, flags))
    rule("mmap", pyseccomp.Arg(3, pyseccomp.MASKED_EQ, MAP_SHARED, 0))  # so that every byte written is counted
    rule("prlimit64", pyseccomp.Arg(2, pyseccomp.EQ, 0))  # limits can be read, and not set
    rule("ioctl", action=pyseccomp.ERRNO(errno.ENOTTY))
    rule("listxattr", action=pyseccomp.ERRNO(errno.ENOTSUP))
    calls.load()


def _restrict_files(rights: dict[str, int]) -> None:
    try:
        handled = RIGHTS_BY_VERSION[min(_call("syscall", CREATE_RULESET, 0, 0, 1), 3)]
    except OSError as error:
        raise OSError("the kernel has no Landlock, which needs Linux 5.13 or later") from error
    ruleset = _call("syscall", CREATE_RULESET, struct.pack("Q", handled), 8, 0)
    for path, allowed in rights.items():
        target = os.open(path, os.O_PATH)
        if not Path(path).is_dir():
            allowed &= READ_FILE | WRITE_FILE | TRUNCATE
        _call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed & handled, target), 0)
        os.close(target)
    _call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _call(function: str, *arguments: int | bytes) -> int:
    wide = (ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments)
    if (result := getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)
