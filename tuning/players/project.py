"""A user's Python file runs as a script would: with its own modules, from its project's root."""

import ast
import importlib.util
import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ck_engine import InputError
from ck_engine.errors import unknown
from ck_engine.text import checksum, read_text
from tuning.players.spy.sitecustomize import Reads, is_library
from tuning.players.timeout import Overdue, Timeout
from tuning.players.user_code import failure, place_of

_one_at_a_time = threading.RLock()  # a process has one working folder and one table of modules


class Project:
    """One loading of `file`. Its modules are known to Python only while it is `entered`.

    The root is the folder of the file, or else the one that holds the file's outermost package.
    As under `python -m`, modules are also found in `origin`, where the command was given.
    `contents` holds source code that is loaded in place of what some files hold.
    """

    def __init__(
        self, file: Path, origin: Path | None = None, contents: dict[Path, bytes] | None = None
    ) -> None:
        read_text(file, megabytes=1)
        self._contents = contents or {}
        self.file, self.origin = Path(os.path.abspath(file)), origin or Path.cwd()
        self.root = next(up for up in self.file.parents if not (up / "__init__.py").exists())
        folders = self.file.parent, self.root
        self._path = [*map(str, folders), *sys.path, str(self.origin)]
        self._shared = {*map(os.path.abspath, sys.path)} - {*map(str, (*folders, self.origin))}
        self._names = {name.partition(".")[0] for one in folders for name in os.listdir(one)}
        self.modules: dict[str, ModuleType] = {}
        self.reads = Reads()
        importlib.invalidate_caches()
        with self._loading():
            self.module = self._run_file()
        self.files = [Path(name) for name in self.reads.files if name.endswith(".py")]
        if contents:
            return
        names = (str(vars(one).get("__file__")) for one in (self.module, *self.modules.values()))
        trees = (ast.parse(Path(name).read_bytes()) for name in names if name.endswith(".py"))
        self.digest = checksum(repr(sorted(map(ast.unparse, trees))).encode())  # without comments

    def function(self, name: str) -> Callable[..., Any]:
        """`name` is that of a function, or like `Bot.rate` for a method."""
        found: Any = self.module
        with self._loading():
            for part in name.split("."):
                if not hasattr(found, part):
                    known = [key for key, value in vars(found).items() if callable(value)]
                    raise unknown("function", part, known)
                is_method = inspect.isfunction(inspect.getattr_static(found, part, None))
                found = getattr(found() if is_method and inspect.isclass(found) else found, part)
        if not callable(found):
            raise InputError(f"{self.file}: {name} is not a function")
        return found

    @contextmanager
    def entered(self) -> Iterator[None]:
        with _one_at_a_time, chdir(self.root), self.reads, self.imported():
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        """It is entered, and an error inside becomes one line."""
        try:
            with self.entered():
                yield
        except (Exception, SystemExit) as error:
            raise failure(error, str(self.file)) from None

    @contextmanager
    def imported(self) -> Iterator[None]:
        """What the code prints inside goes to standard error, so that a command's JSON is sound."""
        with redirect_stdout(sys.stderr), self._substituting():
            hidden = {name: sys.modules.pop(name) for name in self._namesakes()}
            outer = sys.path, sys.argv, sys.dont_write_bytecode
            # Python trusts bytecode whose source has the same size, and the same date to a second.
            sys.path, sys.argv, sys.dont_write_bytecode = self._path, [str(self.file)], True
            sys.modules.update(self.modules)
            count = len(sys.modules)
            try:
                yield
            finally:
                new = list(sys.modules)[count:] if len(sys.modules) > count else []
                own = [*self.modules, *(name for name in new if self._owns(name))]
                self.modules = {name: sys.modules.pop(name) for name in own if name in sys.modules}
                self._names.update(name.partition(".")[0] for name in own)
                sys.modules.update(hidden)
                self._path = sys.path
                sys.path, sys.argv, sys.dont_write_bytecode = outer

    @contextmanager
    def _substituting(self) -> Iterator[None]:
        """This reaches a file that is loaded by its path, as a finder of modules would not."""
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            content = self._contents.get(Path(os.path.abspath(loader.path)))
            return usual(loader, name) if content is None else _compiled(content, loader.path)

        SourceFileLoader.get_code = get_code if self._contents else usual  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            SourceFileLoader.get_code = usual  # type: ignore[method-assign]

    def _owns(self, name: str) -> bool:
        """What Python finds without the project, as through PYTHONPATH, is a library."""
        place = _place_of(sys.modules.get(name.partition(".")[0]))
        return is_own(sys.modules[name]) and os.path.dirname(place) not in self._shared

    def _namesakes(self) -> list[str]:
        """The modules from elsewhere, as from a notebook, that would be taken for its own."""
        names = {name for name in self._names & sys.modules.keys() if is_own(sys.modules[name])}
        return [name for name in list(sys.modules) if name.split(".")[0] in names] if names else []

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            with self.running(), Timeout() as timeout:
                yield
        except Overdue as error:
            raise InputError(
                f"{place_of(error, str(self.file))}: still running {timeout.seconds:g} s after the "
                'file began to load; put what starts a game under `if __name__ == "__main__":`'
            ) from None

    def _run_file(self) -> Any:
        name = ".".join(self.file.relative_to(self.root).with_suffix("").parts)
        if self.root != self.file.parent:
            return importlib.import_module(name.removesuffix(".__init__"))
        spec = importlib.util.spec_from_loader(name, SourceFileLoader(name, str(self.file)))
        assert spec
        assert spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(name, module)
        spec.loader.exec_module(module)
        return module


@lru_cache(maxsize=64)
def _compiled(content: bytes, file: str) -> CodeType:
    return compile(content, file, "exec", dont_inherit=True)


def is_own(module: object) -> bool:
    """Whether a user may have written the module."""
    place = _place_of(module)
    return bool(place) and vars(module).get("__name__") != "__main__" and not is_library(place)


def _place_of(module: object) -> str:
    facts = getattr(module, "__dict__", {})
    return next(iter(facts.get("__path__") or ()), facts.get("__file__") or "")
