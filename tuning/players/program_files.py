"""The files that an outside engine is made of, as far as its command and its scripts name them."""

import ast
import os
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ck_engine import InputError
from tuning.players.commands import find_program, is_data, is_system_program

_SHELL_SUFFIXES = ("", ".sh", ".bash", ".bat", ".cmd", ".ps1")
# In these languages, a file names another one without its suffix.
_LINKED_SUFFIXES = (".class", ".java", ".js", ".rb", ".pl", ".lua", ".jl")
_MAX_SCRIPT_BYTES = 1 << 20
_MAX_WRAPPER_BYTES = 1 << 14  # a longer file is more likely a table of numbers
_LOG = re.compile(r"(?i)(^|\.)log(file)?(\.txt|\.\d+)?$")  # but not log_odds.txt
_CHANGES_PATH = re.compile(rb"\bpath\.(insert|append|extend)\b|\bsys\.path\b|\baddsitedir\b")


def program_files(words: Sequence[str], folder: str | None, logs: Collection[Path]) -> list[Path]:
    """Scripts, modules, classes, programs and data files, in a fixed order, without `logs`."""
    search = _Search(Path(folder or ".").absolute(), logs)
    search.follow_words([*words, *_shell_words(" ".join(words))])
    return search.files


class _Search:
    def __init__(self, folder: Path, logs: Collection[Path]) -> None:
        self.files: list[Path] = []
        self._logs = logs
        self._places = [folder]  # where a name may count from: after cd, -cp or PYTHONPATH=

    def follow_words(self, words: Sequence[str]) -> None:
        for previous, word in zip(["", *words], words, strict=False):
            if previous == "-m":
                self._follow_module(f"{word}.__main__", self._places)
            for place in list(self._places):
                path = place / os.path.expanduser(word)
                self._add_place(path)
                self._follow(path)
                self._follow(path / "weights.json")  # a run's folder, as given to ck-engine
                self._follow(place / f"{word.replace('.', '/')}.class")
            with suppress(InputError):
                self._follow(Path(find_program(word, str(self._places[0]))))

    def _follow(self, path: Path) -> None:
        if not (os.path.isfile(path) and os.access(path, os.R_OK)) or is_system_program(path):
            return
        path = path.resolve()
        size, suffix = path.stat().st_size, path.suffix.lower()
        # An engine may open its log at once, and write to it only on a rare occasion.
        is_log = path in self._logs or (is_data(path) and (not size or _LOG.search(path.name)))
        if is_log or path in self.files:
            return
        self.files.append(path)
        self._add_place(path.parent)
        if size > _MAX_SCRIPT_BYTES or suffix not in (".py", *_SHELL_SUFFIXES, *_LINKED_SUFFIXES):
            return
        source = path.read_bytes()
        if suffix in _LINKED_SUFFIXES:
            for name in dict.fromkeys(re.findall(r"[\w$./-]+", source.decode("latin-1"))):
                for place in [path.parent, *self._places]:
                    self._follow(place / (name.removesuffix(suffix) + suffix))
        elif imports := list(_imports(source)):
            if _CHANGES_PATH.search(source):
                self._add_import_places(path, source)
            for module, level in imports:
                self._follow_module(module, path.parents[level - 1 : level] or self._places)
        elif suffix != ".py" and size <= _MAX_WRAPPER_BYTES and b"\0" not in source:
            self.follow_words(_shell_words(source.decode(errors="replace")))

    def _add_place(self, path: Path) -> None:
        if os.path.isdir(path) and path not in self._places:
            self._places.append(path)

    def _add_import_places(self, script: Path, source: bytes) -> None:
        """Any folder that the script's strings name, one within another, may be put on its path."""
        self._add_place(script.parent.parent)
        for _, name in dict.fromkeys(
            re.findall(r"""(["'])(.*?)\1""", source.decode(errors="replace"))
        ):
            for place in list(self._places):
                # The second form is for HERE + "/lib" and f"{HERE}/lib".
                for path in (place / name, place / name.rpartition("}")[2].lstrip("/")):
                    if os.path.isdir(path):
                        self._add_place(path.resolve())

    def _follow_module(self, module: str, places: Sequence[Path]) -> None:
        for path in list(places):
            for name in filter(None, module.split(".")):
                path /= name
                self._follow(path / "__init__.py")
                self._follow(path.with_name(f"{name}.py"))


def _imports(source: bytes) -> Iterator[tuple[str, int]]:
    """The modules that Python source may import, each with its number of leading dots."""
    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from ((alias.name, 0) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((f"{node.module or ''}.{name.name}", node.level) for name in node.names)


def _shell_words(script: str) -> list[str]:
    """Whatever may be a file's name, but for comments and the targets of `>`."""
    script = re.sub(r"""(?m)(^|\s)#.*|>+\s*("[^"]*"|'[^']*'|[^\s;|&])+""", " ", script)
    # $HERE/x, $(dirname "$0")/x and %~dp0x usually mean the script's own folder.
    script = re.sub(r"""(\$\w+|[)}`])"?/|%~dp0""", "\n", script)
    quoted = re.findall(r"""(?<=["'\n])[^"'\n]+(?=["'])""", script)
    separators = rf"""[\s"'`;|&()<=@,{os.pathsep}]+"""
    return [word for word in [*re.split(separators, script), *quoted] if word]
