"""A program that loads and calls the agent in the file `sys.argv[1]` as kaggle-environments does.

Each line of input is a JSON object, and gets one in reply. A `seed` begins a game; an `observation`
and a `configuration` ask for a move.
"""

import json
import os
import random
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class Struct(dict[str, Any]):
    """A dict whose keys are also its attributes."""

    def __init__(self, **entries: Any) -> None:
        super().__init__(entries)
        vars(self).update(entries)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = vars(self)[name] = value


def load(path: str) -> Callable[..., Any]:
    """The last callable that the file defines, when run in an empty namespace."""
    with open(path, encoding="utf-8") as file:  # on Kaggle, too, a byte-order mark is an error
        code = compile(file.read(), path, "exec")
    namespace: dict[str, Any] = {}
    sys.path.append(os.path.dirname(path))
    exec(code, namespace)
    sys.path.pop()
    callables = [value for value in namespace.values() if callable(value)]
    if not callables:
        raise ValueError("the file defines no function")
    return callables[-1]


class Host:
    def __init__(self, path: str) -> None:
        self._path = path
        self._agent: Callable[..., Any] | None = None

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if "seed" in request:
            random.seed(request["seed"])  # so that a match can be repeated and resumed
            self._agent = None
            if request["load"]:
                with suppress(Exception):  # the first move tries again, and reports the error
                    self._agent = load(self._path)
            return {}
        try:
            action = self._act(request["observation"], request["configuration"])
        except Exception as error:
            traceback.print_exc()
            return {"raised": type(error).__name__}
        if action is None:  # Kaggle puts in the action's default
            return {"column": 0}
        if isinstance(action, int) and not isinstance(action, bool):
            return {"column": action}
        return {"invalid": repr(action)[:100]}

    def _act(self, observation: dict[str, Any], configuration: dict[str, Any]) -> Any:
        if self._agent is None:
            self._agent = load(self._path)
        arguments = [Struct(**observation), Struct(**configuration, __raw_path__=self._path)]
        if hasattr(self._agent, "__code__"):
            arguments = arguments[: self._agent.__code__.co_argcount]
        return self._agent(*arguments)


def main() -> None:
    host = Host(sys.argv.pop())
    with open(os.dup(0)) as requests, open(os.dup(1), "w") as replies:
        # The agent gets no input, and whatever it prints goes to standard error.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for line in requests:
            print(json.dumps({"host": host.answer(json.loads(line))}), file=replies, flush=True)


if __name__ == "__main__":
    main()
