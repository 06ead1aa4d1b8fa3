"""Checks on the files that a command will write."""

import os
from pathlib import Path

from ck_engine.errors import InputError


def check_writable(path: Path | None) -> None:
    """Before the games are played, so that a wrong path loses nothing."""
    if path and (path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK)):
        raise InputError(f"cannot write to {path}")
