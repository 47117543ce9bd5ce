"""Writing files whole or not at all."""

import glob
import os
import re
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_DESCRIPTOR = re.compile(r"/(?:dev|proc/\d+)/fd/(\d+)")
_LONGEST_CHAIN = 40  # of symbolic links, as on Linux


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A binary file that replaces `path` only if the block ends without an error.

    A pipe, a device or an open descriptor such as /dev/stdout is written to, never replaced.
    """
    try:
        with _open_stream(path) if is_stream(path) else _replacing(Path(path).resolve()) as file:
            yield file
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def is_stream(path: str | os.PathLike[str]) -> bool:
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _descriptor(path: str | os.PathLike[str]) -> int | None:
    """The open descriptor that the path leads to, if any."""
    link = Path(path)
    for _ in range(_LONGEST_CHAIN):
        link = link.parent.resolve() / link.name
        if found := _DESCRIPTOR.fullmatch(str(link)):
            return int(found[1])
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def _open_stream(path: str | os.PathLike[str]) -> BinaryIO:
    # Opening a descriptor by its name would truncate a file that the shell is appending to.
    descriptor = _descriptor(path)
    return open(path if descriptor is None else os.dup(descriptor), "wb")


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    if not target.parent.is_dir():
        raise ValueError(f"cannot write {target}: there is no folder {target.parent}")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    _remove_dead_drafts(target)
    try:
        with _open_draft(draft) as file:
            _lock(file)
            if target.exists() and os.name == "posix":
                status = target.stat()
                with suppress(PermissionError):  # only root may give a file away
                    os.fchown(file.fileno(), status.st_uid, status.st_gid)
                os.fchmod(file.fileno(), status.st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not draft.exists():
                # Any dir_fd makes Python call linkat, which alone can follow this link.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _open_draft(draft: Path) -> BinaryIO:
    """On Linux it has no name until it is whole, so a killed run leaves nothing."""
    if sys.platform == "linux" and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):  # not every file system can
            return open(os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return open(draft, "xb")


def _lock(file: BinaryIO) -> bool:
    """Whether no other process holds the file. Windows needs no lock: it removes no open file."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def _remove_dead_drafts(target: Path) -> None:
    for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part"):
        with suppress(OSError):
            with open(draft, "rb") as file:
                dead = _lock(file)
            if dead:
                draft.unlink()
