"""Seccomp filters. Most keep the growth of a workspace in sight of the meter. No process can undo one."""

import ctypes
import errno
import os
import re
import struct
from typing import NamedTuple

_ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
# By architecture, in the order above.
_CREATING_CALLS = {
    "creat": (85, None),
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "mknod": (133, None),
    "mknodat": (259, 33),
    "link": (86, None),
    "linkat": (265, 37),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "bind": (49, 200),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "setxattrat": (463, 463),
}
_NUMBERS = {
    **_CREATING_CALLS,
    "clone": (56, 220),
    "clone3": (435, 435),
    "unshare": (272, 97),
    "fallocate": (285, 47),
    "ioctl": (16, 29),
    "io_setup": (206, 0),
    "io_uring_setup": (425, 425),
    "landlock_create_ruleset": (444, 444),
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "ioprio_set": (251, 30),
    "prlimit64": (302, 261),
    "sched_setaffinity": (203, 122),
    "sched_setattr": (314, 274),
    "sched_setscheduler": (144, 119),
    "setpriority": (141, 140),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER_OFFSET, _ARCHITECTURE_OFFSET, _ARGUMENTS_OFFSET = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_X32_NUMBERS = 0x40000000
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_PUNCH_HOLE = 2
_FIRST_PROCESS = 1
_IOPRIO_WHO_USER = 3
_CLONE_NEWUSER = 0x10000000
_RESERVING_IOCTLS = (0x4030580A, 0x40305824, 0x40305828, 0x4030582A, 0x40305839)
_CREATING_FLAGS = os.O_CREAT | 0o20000000
_CONNECT_NUMBERS, _SECCOMP_NUMBERS = (42, 203), (317, 277)
_NOTIFY, _SET_MODE_FILTER, _NEW_LISTENER = 0x7FC00000, 1, 8
# The first that lets a listener replace a descriptor.
_LISTENER_KERNEL = [5, 9]
# No family of IP addresses has this length.
UNREPORTED_ADDRESS_BYTES = 17


class _Rule(NamedTuple):
    """Without a test, the call always fails. A test is an argument's position, a jump and its operand."""

    name: str
    error: int
    test: tuple[int, int, int] | None = None
    fails_if_met: bool = True


def forbid_user_namespaces() -> None:
    """In one, code could mount. A mount keeps an unlinked file where the meter cannot see it."""
    _install(
        [
            *(_Rule(name, errno.EPERM, (0, _IF_ANY_BIT, _CLONE_NEWUSER)) for name in ("clone", "unshare")),
            # A filter cannot read its flags. On this error the C library uses `clone`.
            _Rule("clone3", errno.ENOSYS),
        ]
    )


def forbid_preallocation() -> None:
    """Space is then taken only by writing, which `posix_fallocate` falls back to."""
    _install(
        [
            _Rule("fallocate", errno.EOPNOTSUPP, (1, _IF_ANY_BIT, _PUNCH_HOLE), fails_if_met=False),
            *(_Rule("ioctl", errno.EOPNOTSUPP, (1, _IF_EQUAL, code)) for code in _RESERVING_IOCTLS),
            _Rule("io_uring_setup", errno.ENOSYS),
            # A pending request, or a rule, keeps an unlinked file where the meter cannot see it.
            _Rule("io_setup", errno.ENOSYS),
            _Rule("landlock_create_ruleset", errno.ENOSYS),
        ]
    )


def forbid_slowing_guest() -> None:
    """In a pod it sends the meter's signals. Other ids stay open, since a thread names itself by its id."""
    by_process = ("prlimit64", "sched_setaffinity", "sched_setattr", "sched_setscheduler")
    by_kind = {"setpriority": os.PRIO_USER, "ioprio_set": _IOPRIO_WHO_USER}
    _install(
        [
            *(_Rule(name, errno.EPERM, (0, _IF_EQUAL, _FIRST_PROCESS)) for name in by_process),
            *(_Rule(name, errno.EPERM, (1, _IF_EQUAL, _FIRST_PROCESS)) for name in by_kind),
            *(_Rule(name, errno.EPERM, (0, _IF_EQUAL, user)) for name, user in by_kind.items()),
        ]
    )


def forbid_new_files() -> None:
    _install(
        [
            _Rule("open", errno.EDQUOT, (1, _IF_ANY_BIT, _CREATING_FLAGS)),
            _Rule("openat", errno.EDQUOT, (2, _IF_ANY_BIT, _CREATING_FLAGS)),
            _Rule("openat2", errno.ENOSYS),
            *(_Rule(name, errno.EDQUOT) for name in _CREATING_CALLS),
        ]
    )


def report_connects() -> int | None:
    """Gives the descriptor on which each `connect` waits. None on an old kernel, or under gVisor."""
    system = os.uname()
    kernel = [int(number) for number in re.findall(r"\d+", system.release)[:2]]
    if system.machine not in _ARCHITECTURES or kernel < _LISTENER_KERNEL:
        return None
    column, architecture = _ARCHITECTURES[system.machine]
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 0, 5, architecture),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        (_IF_EQUAL, 0, 3, _CONNECT_NUMBERS[column]),
        (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * 2),
        (_IF_EQUAL, 1, 0, UNREPORTED_ADDRESS_BYTES),
        (_RETURN, 0, 0, _NOTIFY),
        (_RETURN, 0, 0, _ALLOW),
    ]
    description = _assemble(program)
    listener = ctypes.CDLL(None).syscall(
        _SECCOMP_NUMBERS[column], _SET_MODE_FILTER, _NEW_LISTENER, description
    )
    return int(listener) if listener >= 0 else None


def _assemble(program: list[tuple[int, int, int, int]]) -> ctypes.Array[ctypes.c_char]:
    """A `sock_fprog`, followed by the instructions that it points to."""
    header = struct.Struct("HP")
    code = b"".join(struct.pack("HBBI", *step) for step in program)
    description = ctypes.create_string_buffer(bytes(header.size) + code)
    header.pack_into(description, 0, len(program), ctypes.addressof(description) + header.size)
    return description


def _install(rules: list[_Rule]) -> None:
    """Does nothing on another processor, or under an emulator that has no seccomp."""
    if os.uname().machine not in _ARCHITECTURES:
        return
    column, architecture = _ARCHITECTURES[os.uname().machine]
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 0, 2, architecture),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        (_IF_AT_LEAST, 0, 1, _X32_NUMBERS),
        (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
    ]
    for name, error, test, fails_if_met in rules:
        if (number := _NUMBERS[name][column]) is None:
            continue
        body = [(_RETURN, 0, 0, _FAIL | error)]
        if test:
            position, jump, operand = test
            load = (_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * position)
            body = [load, (jump, int(not fails_if_met), int(fails_if_met), operand), *body]
        program += [(_LOAD, 0, 0, _NUMBER_OFFSET), (_IF_EQUAL, 0, len(body), number), *body]
    program.append((_RETURN, 0, 0, _ALLOW))
    ctypes.CDLL(None).prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, _assemble(program), 0, 0)
