"""Writing a file so that no reader, and no crash, ever meets half of it."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_DRAFT = ".srv-draft"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}{_DRAFT}")
    with _writing_in(target.parent):
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    """Writers share a lock on their folder. One that is alone there clears up after killed ones."""
    with ExitStack() as stack:
        if sys.platform == "win32":  # It refuses to remove a file that is open.
            _remove_drafts(folder)
        else:
            import fcntl

            with suppress(OSError):  # Not every file system has locks.
                lock = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, lock)
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    _remove_drafts(folder)
                fcntl.flock(lock, fcntl.LOCK_SH)
        yield


def _remove_drafts(folder: Path) -> None:
    for draft in folder.glob(f".*{_DRAFT}"):
        with suppress(OSError):
            draft.unlink()
