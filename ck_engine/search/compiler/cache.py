"""The files of the kernel's cache. Each begins with a hash of the rest."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

_DIGEST_BYTES = hashlib.sha256().digest_size


def read(path: Path) -> bytes | None:
    """A file's content, unless it is missing, damaged or still being written."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def read_or_make(path: Path, make: Callable[[], bytes]) -> bytes:
    """Of processes that want the same file, one makes it. If it cannot be stored, each does."""
    from filelock import FileLock

    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(f"{path}.lock"))
        content = read(path)
        if content is None:
            content = make()
            with suppress(OSError):
                path.write_bytes(hashlib.sha256(content).digest() + content)
        return content
