"""An export replaces a file only if an earlier export wrote it, and nobody has edited it since.

A source file ends with a checksum of the rest. Other files have no room for one, so theirs are
listed in a hidden file in their folder.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from ck_engine import InputError
from ck_engine.evaluation import FILE_NAME
from ck_engine.text import checksum, write_text

_CHECKSUMS = ".ck-export"
_STAMP = "Checksum, by which ck export sees whether this file has been edited: "

# Version 0.1.0 left no checksums. Its files are known by what is left without the parts that vary.
_VARYING_PARTS = re.compile(
    r"""\A(//|\#)\ TeamAI,\ .*\n\1\n(\1\ (\S+:\ weights\ from\ |\ {4}).*\n)+  # the header
    | ^\ +"([a-zA-Z]+|\d+x\d+\S+)"(,|\ \+)?\n                               # tables in C++ or Java
    | ^(\ {4}"\w+":|TABLES\ =)\ "{3}[\w+/=\s]+"{3},?\n                      # tables in Python
    | ^PYTHON\ =\ '.*' | (?<=--protocol",\ )'\w+' | ^".*"(?=\ "%~dpn0)      # a launcher
    | ^Weights\ for\ \S+\ Launchers:\n(\ \ \S+:\ for\ the\ \w+\ protocol\n)+  # README.txt
    """,
    re.MULTILINE | re.VERBOSE,
)
_WRITTEN_BY_0_1_0 = {
    "828ec2ba72727066",  # C++
    "07f74ad276b79bec",  # Java
    *("bedceff14312c480", "56b6aed7fca64b1e"),  # Kaggle, in that version's two releases
    *("0d903232067c0fde", "82751fc9a976e5b3"),  # launchers
    *("0d6afd0e0bfcfdc4", "923f35546279a882"),  # batch files
    "e6d294234a1b4d36",  # README.txt
}


def stamped(source: str, comment: str) -> str:
    return f"{source}{comment} {_STAMP}{checksum(source.encode())}\n"


def check_replaceable(files: Mapping[Path, str], force: bool) -> None:
    """Refuse if writing these texts would destroy anyone's work."""
    for path, text in files.items():
        if path.parent.is_file():
            raise InputError(f"{path.parent}: expected a folder to write {path.name} in")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: expected the name of a file to write")
        if path.exists() and not (force or _read(path) == text or _is_ours(path)):
            raise InputError(f"{path} is not an unedited export; write elsewhere, or give --force")


def write_files(files: Mapping[Path, str], force: bool) -> None:
    check_replaceable(files, force)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
        if _STAMP not in text and not _is_listed(path):
            with path.with_name(_CHECKSUMS).open("a", encoding="utf-8") as checksums:
                print(checksum(_read(path).encode()), file=checksums)


def _is_ours(path: Path) -> bool:
    text = _read(path)
    stamp = re.search(f"^(?://|#) {_STAMP}(.*)\n\\Z", text, re.MULTILINE)
    if stamp:
        return stamp[1] == checksum(text[: stamp.start()].encode())
    if path.name == FILE_NAME and _is_from_0_1_0(path.with_name("README.txt")):
        # That version wrote a folder's launchers after its weights.
        launchers = filter(_is_from_0_1_0, path.parent.glob("*.py"))
        if any(path.stat().st_mtime <= launcher.stat().st_mtime for launcher in launchers):
            return True
    return _is_listed(path) or _is_from_0_1_0(path)


def _is_listed(path: Path) -> bool:
    return checksum(_read(path).encode()) in _read(path.with_name(_CHECKSUMS))


def _is_from_0_1_0(path: Path) -> bool:
    text = _read(path)
    if named := re.match(r"(?://|#) (\w+), exported by ck-tuning 0\.1\.0\.\n", text):
        text = text.replace(named[1], "TeamAI")
    return checksum(_VARYING_PARTS.sub("", text).encode()) in _WRITTEN_BY_0_1_0


def _read(path: Path) -> str:
    """Line ends do not count, since version control may convert them."""
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
