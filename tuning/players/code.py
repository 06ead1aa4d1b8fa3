"""A user's function, with its project if it came from a file, in this process or in another."""

import functools
import inspect
import io
import pickle
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from ck_engine import InputError
from ck_engine.errors import quoted
from tuning.heuristics.literals import Sources
from tuning.players.project import Project, is_own
from tuning.players.spy.sitecustomize import Reads, is_library
from tuning.players.user_code import FUNCTION_FORM, definition_of, source_of

_CACHED = type(functools.cache(int))
# An annotation may name what is imported only under TYPE_CHECKING. 4 is annotationlib's STRING.
_AS_TEXT: dict[str, Any] = {"annotation_format": 4} if sys.version_info >= (3, 14) else {}


class Code:
    """`given` is a function, or text like `mine.py:evaluate`, which loads that file afresh."""

    def __init__(self, given: Callable[..., Any] | str, origin: Path | None = None) -> None:
        self.project, self.token = None, uuid.uuid4().hex
        if callable(given):
            self.function, self.reads = given, Reads()
        elif found := FUNCTION_FORM.fullmatch(given):
            self.project = project = Project(Path(found[1]).expanduser(), origin)
            self.function, self.reads = project.function(found[2]), project.reads
            self._recipe = f"{project.file}:{found[2]}", project.origin, project.digest
        else:
            raise InputError(f"name a file and a function, like mine.py:rate, not {quoted(given)}")

    @functools.cached_property
    def sources(self) -> Sources:
        """The files of a function that was named with its file. Any other has none."""
        if not self.project:
            return Sources([], "")
        return Sources([self.project.file, *self.project.files], self._recipe[0].rpartition(":")[2])

    def with_numbers(self, numbers: Mapping[str, Any]) -> "Code":
        """The project, loaded afresh with other literals. What it derives from them follows."""
        return _with_numbers(self, tuple(numbers.items())) if numbers else self

    def entered(self) -> AbstractContextManager[None]:
        """The function must be called inside."""
        return self.project.entered() if self.project else self.reads

    def imported(self) -> AbstractContextManager[None]:
        """For a function that starts games itself, and so must leave the working folder alone."""
        return self.project.imported() if self.project else nullcontext()

    @functools.cached_property
    def digest(self) -> str:
        """A hash of its source, which can tell that it was edited but not that it is the same."""
        return self.project.digest if self.project else source_of(self.function)

    @property
    def files(self) -> list[Path]:
        """The user's modules and data that it has read so far, and not written."""
        return [Path(name) for name, is_only_read in self.reads.files.items() if is_only_read]

    @functools.cached_property
    def parameters(self) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(self.function, **_AS_TEXT).parameters.values())
        except ValueError:  # some built-in functions tell nothing
            return []

    @property
    def obstacle(self) -> str | None:
        """Why it cannot go to another process, if so. A file can always be loaded there."""
        return None if self.project else self._packed[1]

    @functools.cached_property
    def _packed(self) -> tuple[bytes, str | None]:
        """The function is pickled only once, since it may hold a large model."""
        try:
            with io.BytesIO() as file, ExitStack() as registered:
                _Pickler(file, registered).dump(self.function)
                return file.getvalue(), None
        except Exception as error:
            return b"", quoted(error, 200)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Arrived, (self._packed[0], self.project and self._recipe)


@functools.lru_cache(maxsize=8)
def _with_numbers(code: Code, numbers: tuple[tuple[str, Any], ...]) -> Code:
    assert code.project
    sources, other = code.sources, Code(code.function)
    changed = sources.rewritten((sources.literals[name], value) for name, value in numbers)
    other.project = Project(code.project.file, code.project.origin, sources.contents | changed)
    other.function = other.project.function(code._recipe[0].rpartition(":")[2])
    return other


class _Arrived:
    """A worker loads the code in its first game, where a failure is a message and not a death."""

    def __init__(self, *parcel: Any) -> None:
        self._parcel = parcel

    def __getattr__(self, name: str) -> Any:
        return getattr(_unpacked(*self._parcel), name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Arrived, self._parcel


@functools.lru_cache(maxsize=16)
def _unpacked(packed: bytes, recipe: tuple[str, Path, str] | None) -> Code:
    """The pickle also serves a machine of a cluster that lacks the project's files."""
    if recipe and (Path(recipe[0].rpartition(":")[0]).exists() or not packed):
        code = Code(*recipe[:2])
        if code._recipe != recipe:
            raise InputError(f"the code of {recipe[0]} was edited while it played")
        return code
    try:
        return Code(pickle.loads(packed))
    except Exception as error:
        raise InputError(
            f"a worker could not load a Python player ({quoted(error, 200)}); use one worker"
        ) from None


class _Pickler(cloudpickle.Pickler):
    """The user's own modules go by value: a worker that imported them might get other contents."""

    def __init__(self, file: io.BytesIO, registered: ExitStack) -> None:
        super().__init__(file)
        self._registered = registered

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            self._send_by_value(value.__name__)
        elif isinstance(value, FunctionType | type):
            self._send_by_value(value.__module__)
        elif isinstance(value, _CACHED) and not is_library(definition_of(value)[0]):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)

    def _send_by_value(self, name: str) -> None:
        module = sys.modules.get(name)
        is_source = str(getattr(module, "__file__", "")).endswith(".py") and is_own(module)
        if is_source and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._registered.callback(cloudpickle.unregister_pickle_by_value, module)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**settings)(function)
