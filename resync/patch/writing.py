"""Writing several files so that either all of them change, or none."""

from __future__ import annotations

import errno
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from resync.patch.changes import relative_name


class WriteError(Exception):
    """The message names the file and the cause, and says what state the files are in."""


def write_files(contents: Mapping[Path, tuple[bytes | None, bytes]]) -> None:
    """Replace each file's old bytes with its new ones. Old bytes of None stand for a file that does not exist yet.

    Both versions of every file are first saved beside it, so that a full disk shows before anything has changed,
    and undoing a change needs no more room.
    """
    files = [_Replacement(path, old, new) for path, (old, new) in contents.items() if old != new]
    begun: list[_Replacement] = []
    try:
        for file in files:
            file.verify()
            file.stage()
        for file in files:
            file.verify()
            begun.append(file)
            file.commit()
    except BaseException as error:
        stranded = [each for each in begun if not each.undo()]
        for each in files:
            each.clean_up(keep_backup=each in stranded)
        if not stranded and not isinstance(error, OSError):
            raise
        cause = (error.strerror or str(error)) if isinstance(error, OSError) else "interrupted"
        state = "; ".join(f"the original of {each.path} is in {each.backup}" for each in stranded)
        raise WriteError(
            f"cannot write {relative_name(file.path)}: {cause}; {state or 'no file was changed'}"
        ) from error
    for file in files:
        with suppress(KeyboardInterrupt):  # too late to stop: to raise would tell the caller that nothing changed
            file.clean_up(keep_backup=False)


class _Replacement:
    def __init__(self, path: Path, old: bytes | None, new: bytes) -> None:
        self.path, self.old, self.new = path.resolve(), old, new
        stem = f".resync-{os.urandom(6).hex()}"
        self.staged, self.backup = self.path.with_name(f"{stem}.new"), self.path.with_name(f"{stem}.old")

    def verify(self) -> None:
        if (self.path.read_bytes() if self.path.exists() else None) != self.old:
            raise OSError("it has changed since it was read")
        # A rename would replace a read-only file, and root may write to anything.
        if self.old is not None and not (os.access(self.path, os.W_OK) and self.path.stat().st_mode & 0o222):
            raise OSError("it is read-only")

    def stage(self) -> None:
        self._save(self.staged, self.new)
        if self.old is not None:
            self._save(self.backup, self.old)

    def commit(self) -> None:
        self._install(self.staged)

    def undo(self) -> bool:
        try:
            if self.old is None:
                self.path.unlink(missing_ok=True)
            elif self.path.read_bytes() != self.old:
                self._install(self.backup)
        except (OSError, KeyboardInterrupt):
            return False
        return True

    def clean_up(self, keep_backup: bool) -> None:
        for copy in [self.staged] if keep_backup else [self.staged, self.backup]:
            with suppress(OSError):
                copy.unlink()

    def _save(self, copy: Path, data: bytes) -> None:
        with copy.open("xb") as stream:
            if self.old is not None:
                _copy_attributes(self.path, copy)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())

    def _install(self, copy: Path) -> None:
        if self.old is None or _can_stand_in(copy, self.path):
            os.replace(copy, self.path)
        else:
            shutil.copyfile(copy, self.path)


def _copy_attributes(original: Path, copy: Path) -> None:
    """As far as this user may."""
    status = original.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(copy, status.st_uid, status.st_gid)
    shutil.copymode(original, copy)
    for name, value in (_extended_attributes(original) or {}).items():
        with suppress(OSError):
            os.setxattr(copy, name, value)


def _can_stand_in(copy: Path, original: Path) -> bool:
    """Whether a rename would keep the file's other names, its owner, its group and its extended attributes."""
    old, new, attributes = original.stat(), copy.stat(), _extended_attributes(original)
    is_alike = (old.st_nlink, old.st_uid, old.st_gid) == (1, new.st_uid, new.st_gid)
    return is_alike and attributes is not None and attributes == _extended_attributes(copy)


def _extended_attributes(path: Path) -> dict[str, bytes] | None:
    """None where they cannot be read, as on macOS and Windows."""
    if not hasattr(os, "listxattr"):
        return None
    try:
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    except OSError as error:
        return {} if error.errno == errno.ENOTSUP else None
