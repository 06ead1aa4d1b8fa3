"""The identity of a Python callable: a hash of its code and of all the data that the code reaches.

Libraries count by name only. Whatever the code itself writes, such as a counter or a cache, is left
out, so that playing does not change a player's identity.
"""

import copyreg
import dis
import functools
import hashlib
import importlib.util
import inspect
import io
import random
import sys
import sysconfig
from collections.abc import (
    Callable,
    Collection,
    Iterator,
    Mapping,
    MutableMapping,
    MutableSequence,
    MutableSet,
)
from contextlib import suppress
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ck_engine import Game, Position, Weights
from ck_engine.players import Player, short_hash, weights_identity

_MAX_DEPTH = 100
_ATOMS = (type(None), bool, int, float, complex, str, bytes)
_CONTAINERS = (MutableMapping, MutableSequence, MutableSet, np.ndarray)
# These change with every use.
_STREAMS = (random.Random, np.random.Generator, np.random.RandomState, Iterator, io.IOBase)
_MUTATORS = {
    "add", "append", "appendleft", "clear", "discard", "extend", "fill", "insert", "move_to_end",
    "pop", "popitem", "popleft", "remove", "setdefault", "update",
}  # fmt: skip
_SETUP_METHODS = ("__init__", "__post_init__", "__new__", "__setstate__")


def identity_of(function: Callable[..., Any], without_defaults: Collection[str] = ()) -> str:
    """A short hash that is the same in every process, and differs if the code or its data does."""
    walk = _Walk(inspect.unwrap(function), without_defaults)
    # Each walk may find more methods in use, and more that they write.
    while True:
        known = len(walk.names), len(walk.writes)
        walk.digests = walk.plain_data.copy()
        digest = walk.digest(function)
        if known == (len(walk.names), len(walk.writes)):
            return short_hash(digest)


class _Code(NamedTuple):
    """What a function's bytecode does, with that of the functions nested in it."""

    steps: list[tuple[str, object]]
    names: set[str]  # of every global and attribute
    globals: set[str]
    imports: set[str]
    writes: set[str]  # "x" for a variable, ".x" for an attribute, "x[]" for a container's items


class _Walk:
    """Hashes a value and all that it leads to."""

    def __init__(self, root: object, unused_defaults: Collection[str]) -> None:
        self._root, self._unused_defaults = root, unused_defaults
        self.names: set[str] = set()
        self.writes: set[str] = set()
        # By id. Holding each value keeps its id from being used again.
        self.digests: dict[int, tuple[object, str]] = {}
        self.plain_data: dict[int, tuple[object, str]] = {}  # without code, so one walk is enough

    def digest(self, value: object, depth: int = 0) -> str:
        if type(value) in _ATOMS:
            return hex(value) if type(value) is int else repr(value)
        if id(value) not in self.digests:
            self.digests[id(value)] = value, "itself"
            parts = self._parts(value) if depth < _MAX_DEPTH else []
            digests = [self.digest(part, depth + 1) for part in parts]
            if isinstance(value, set | frozenset | dict):  # their order may follow the hash seed
                digests.sort()
            self.digests[id(value)] = value, short_hash(type(value).__name__, digests)
            is_plain = all(type(part) in _ATOMS or id(part) in self.plain_data for part in parts)
            if is_plain and type(value) in (tuple, list, set, frozenset, dict, np.ndarray):
                self.plain_data[id(value)] = self.digests[id(value)]
        return self.digests[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        """The values that define `value`."""
        if type(value) in (tuple, list, set, frozenset):
            return list(value)
        match value:
            case dict():
                return list(value.items())
            case np.ndarray() | np.generic() if not value.dtype.hasobject:
                return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
            case FunctionType():
                return self._function_parts(value)
            case CodeType():
                return _read_code(value).steps
            case MethodType():
                return [value.__func__, value.__self__]
            case BuiltinFunctionType():
                return [value.__name__, value.__self__]
            case staticmethod() | classmethod():
                return [value.__func__]
            case property():
                return [value.fget]
            case functools.cached_property():
                return [value.func]
            case functools.partial():
                return [value.func, value.args, self._unwritten(value.keywords, "")]
            case ModuleType() if is_library(value.__name__):
                return [value.__name__]
            case type() if is_library(value.__module__):
                return [value.__name__]
            case ModuleType() | type():
                return [self._members_in_use(value), getattr(value, "__bases__", ())]
            case Player():
                return [value.identity]
            case Weights():
                return [weights_identity(value)]
            case Game():
                return [str(value)]
            case Position():
                return [value.game, value.board]
        return [] if isinstance(value, _STREAMS) else [type(value), *self._state(value)]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        code, variables = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                variables[name] = cell.cell_contents
        if is_library(function.__globals__.get("__name__")):
            return [function.__qualname__, variables]
        read = _read_code(code)
        self.names |= read.names
        self.writes |= read.writes
        parameters = code.co_varnames[: code.co_argcount]
        defaults = dict(zip(parameters[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}
        for name in self._unused_defaults if function is self._root else ():
            defaults.pop(name, None)
        for name in sorted(read.globals & function.__globals__.keys()):
            variables[name] = function.__globals__[name]
        return [
            code,
            self._unwritten(defaults, ""),
            self._unwritten(variables, ""),
            self._unwritten(vars(function), "."),
            [_source_of(module) for module in sorted(read.imports)],
        ]

    def _members_in_use(self, owner: ModuleType | type) -> dict[str, Any]:
        members = {
            name: member
            for name, member in vars(owner).items()
            if name in self.names or (name.startswith("__") and isinstance(member, FunctionType))
        }
        members.pop("__annotate_func__", None)
        if isinstance(owner, ModuleType):
            members = self._unwritten(members, "")
        return self._unwritten(members, ".")

    def _state(self, value: Any) -> list[Any]:
        """An object's attributes, and whatever else a copy of it would be made from."""
        attributes = dict(getattr(value, "__dict__", {}))
        if "__wrapped__" in attributes and is_library(type(value).__module__):
            return [attributes["__wrapped__"]]  # as under functools.cache or numba.njit
        if hasattr(type(value), "tolist"):  # an array of some other kind
            return [value.tolist()]
        try:
            reducer = copyreg.dispatch_table.get(type(value))
            recipe: Any = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:  # it cannot be copied, like a lock
            recipe = None, (), attributes
        if isinstance(recipe, str):  # the name of a global
            return [recipe]
        arguments, state, items = [*recipe, None, None][1:4]
        if isinstance(state, tuple) and len(state) == 2 and hasattr(value, "__slots__"):
            state = attributes | state[1]
        if isinstance(state, dict):
            state = {
                name: attribute
                for name, attribute in self._unwritten(state, ".").items()
                if not isinstance(getattr(type(value), str(name), None), functools.cached_property)
            }
        return [arguments, state or None, list(items or ())]

    def _unwritten(self, variables: Mapping[str, Any], prefix: str) -> dict[str, Any]:
        return {
            name: value
            for name, value in variables.items()
            if f"{prefix}{name}" not in self.writes
            and not (isinstance(value, _CONTAINERS) and _items_of(str(name)) in self.writes)
        }


@functools.lru_cache(maxsize=1024)
def _read_code(code: CodeType) -> _Code:
    instructions = [step for step in dis.get_instructions(code) if step.opname != "NOP"]
    read = _Code(
        steps=[(step.opname, step.argval) for step in instructions],
        names=set(code.co_names),
        globals={step.argval for step in instructions if step.opname == "LOAD_GLOBAL"},
        imports={step.argval for step in instructions if step.opname == "IMPORT_NAME"},
        writes=set() if code.co_name in _SETUP_METHODS else set(_writes(code, instructions)),
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            nested = _read_code(constant)
            read.globals.update(nested.globals)
            read.names.update(nested.names)
            read.imports.update(nested.imports)
            read.writes.update(nested.writes)
    return read


def _writes(code: CodeType, instructions: list[dis.Instruction]) -> Iterator[str]:
    """What the code changes that outlasts a call."""
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    # A local variable stands for something lasting only after a line like `table = self.table`.
    lasting: dict[str, str | None] = dict.fromkeys((*code.co_varnames, *code.co_cellvars))
    lasting |= {name: name for name in parameters}
    # All the steps of `self.table[key] = 1` begin at the same place in the source.
    targets: dict[object, str | None] = {}
    loaded = None
    for step in instructions:
        place = step.positions and (step.positions.lineno, step.positions.col_offset)
        action, name, target = step.opname, step.argval, targets.get(place)
        previous, loaded = loaded, None
        if action in ("LOAD_GLOBAL", "LOAD_DEREF") or action.startswith("LOAD_FAST"):
            name = name[-1] if isinstance(name, tuple) else name  # two loads in one step
            loaded = targets[place] = lasting.get(name, name)
        elif action in ("LOAD_ATTR", "LOAD_METHOD") and (target := target or previous):
            if name in _MUTATORS:
                yield _items_of(target)
            loaded = targets[place] = name
        elif action in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR") and target:
            yield _items_of(target)
        elif action == "STORE_ATTR" and (target or previous):
            yield f".{name}"
        elif action == "STORE_GLOBAL" or (action == "STORE_DEREF" and name in code.co_freevars):
            yield name
        elif action in ("STORE_FAST", "STORE_DEREF"):
            lasting[name] = previous or (name if name in parameters else None)


def _items_of(name: str) -> str:
    """TABLE and self._table are often passed on as `table`, so those are one name."""
    return name.strip("_").lower() + "[]"


def _source_of(module: str) -> bytes:
    """The file of a module that a function imports as it runs, if it is the user's own."""
    with suppress(ImportError, ValueError, OSError):
        spec = importlib.util.find_spec(module)
        if spec and spec.origin and not is_library(module, spec.origin):
            return Path(spec.origin).read_bytes()
    return b""


def is_library(module: str | None, file: str | None = None) -> bool:
    package = (module or "").partition(".")[0]
    file = file or getattr(sys.modules.get(module or ""), "__file__", None)
    if package in ("ck_engine", "tuning") or (not file and package in sys.stdlib_module_names):
        return True
    if not file or package == "__main__":
        return False
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return is_installed or Path(file).is_relative_to(sysconfig.get_path("stdlib"))
