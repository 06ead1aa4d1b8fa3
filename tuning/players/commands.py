"""The command in an outside player's string: its words, its program and its short name."""

import os
import re
import shlex
import shutil
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from ck_engine import InputError
from ck_engine.errors import quoted

_SCRIPT_SUFFIXES = (".py", ".jar", ".java", ".js", ".sh", ".rb", ".pl", ".lua", ".jl", ".exe")
_SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_SYSTEM_NAMES = re.compile(
    r"(?i)(py|pypy|pythonw?|javaw?|node|ruby|perl|lua|julia|mono|dotnet|wine|uv|ck-engine"
    r"|(ba|da|z)?sh|cmd|powershell|env|nice|timeout)[\d.]*(\.exe)?"
)


def split_command(command: str, folder: str | None, windows: bool = os.name == "nt") -> list[str]:
    """Split by the system's own rules. No shell runs, so nothing is expanded."""
    if not command or "\0" in command:
        raise InputError("the command is missing")
    if os.path.isfile(os.path.join(folder or "", command)):  # a path with spaces or apostrophes
        return [command]
    splitter = shlex.shlex(command, posix=True)
    splitter.whitespace_split, splitter.commenters = True, ""
    if windows:  # where apostrophes and backslashes are ordinary letters
        splitter.quotes, splitter.escape = '"', ""
    try:
        return list(splitter)
    except ValueError as error:
        raise InputError(f"cannot split the command into words: {error}") from None


def find_program(word: str, folder: str | None) -> str:
    """The full path of a program on the PATH, or else in the folder that it will run in."""
    word = os.path.expanduser(word)
    if os.path.dirname(word):
        program = shutil.which(os.path.join(folder or "", word))
    else:
        # ck-engine stands beside ck, even when that folder is not on the PATH.
        places = [*os.get_exec_path(), sysconfig.get_path("scripts"), folder or os.curdir]
        program = shutil.which(word, path=os.pathsep.join(places))
    if program is None:
        raise InputError(f"{quoted(word)} is not a program that can be started")
    return os.path.abspath(program)


def from_own_folder(
    command: Sequence[str], folder: str | None
) -> tuple[tuple[str, ...], str | None]:
    """The folder of the command's program or script, and the command as it must read there."""
    paths = (Path(folder or "", word).absolute() for word in command)
    files = (path for path in paths if os.path.isfile(path) and not is_system_program(path))
    program = next(
        (path for path in files if _is_script(path.name) or os.access(path, os.X_OK)), None
    )
    if program is None or program.parent.samefile(folder or "."):
        return tuple(command), folder
    words = []
    for word in command:
        flag, equals, name = word.rpartition("=")
        path = os.path.abspath(os.path.join(folder or "", name))
        is_path = os.path.isfile(path) or (os.path.dirname(name) and os.path.exists(path))
        words.append(flag + equals + path if is_path else word)
    return tuple(words), str(program.parent)


def main_word(words: Sequence[str]) -> str:
    """The word that names the engine itself: the script after an interpreter, or the program."""
    return next((word for word in words if _is_script(word)), words[0])


def short_name(words: Sequence[str]) -> str:
    path = Path(main_word(words))
    return (path.stem if path.suffix in _SCRIPT_SUFFIXES else path.name).removeprefix("pbrain-")


def is_system_program(path: Path) -> bool:
    """Whether it is an interpreter or a tool that runs an engine, and no part of the engine."""
    return bool(_SYSTEM_NAMES.fullmatch(path.name)) or path.parent.as_posix() in _SYSTEM_FOLDERS


def _is_script(word: str) -> bool:
    path = Path(word.lower())
    return path.suffix in _SCRIPT_SUFFIXES and not _SYSTEM_NAMES.fullmatch(path.name)
