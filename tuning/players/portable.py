"""A user's function on its way to other processes."""

import functools
import io
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from ck_engine import InputError
from ck_engine.errors import quoted
from tuning.players.callables import is_library

_CACHED = type(functools.cache(int))


class Portable:
    """Is pickled once here and unpickled once in each worker, since it may hold a large model."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    @functools.cached_property
    def function(self) -> Callable[..., Any]:
        """Only a worker gets here. In a game, a failure is an error line and not a dead worker."""
        try:
            return pickle.loads(self._packed)
        except Exception as error:
            raise InputError(
                f"a worker could not load a Python player ({quoted(error, 200)}); use one worker"
            ) from None

    @functools.cached_property
    def obstacle(self) -> str | None:
        """Why it cannot be pickled, if so."""
        try:
            self._packed = _pack(self.function)
        except Exception as error:
            return quoted(error, 200)
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        if self.obstacle:
            raise pickle.PicklingError(self.obstacle)
        return _arrived, (self._packed,)


@functools.lru_cache(maxsize=16)
def _arrived(packed: bytes) -> Portable:
    portable = Portable.__new__(Portable)
    portable._packed = packed
    return portable


def _pack(function: Callable[..., Any]) -> bytes:
    with io.BytesIO() as file, ExitStack() as registered:
        _Pickler(file, registered).dump(function)
        return file.getvalue()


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
        elif isinstance(value, _CACHED) and not is_library(value.__module__):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)

    def _send_by_value(self, name: str) -> None:
        module = sys.modules.get(name)
        is_own = str(getattr(module, "__file__", "")).endswith(".py") and not is_library(name)
        if is_own and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self._registered.callback(cloudpickle.unregister_pickle_by_value, module)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**settings)(function)
