"""The numbers that are written in a user's Python files: their names, and how to replace them."""

import ast
import io
import re
import tokenize
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
_LARGEST = 1e14  # a larger number stands for infinity


class Literal(NamedTuple):
    file: Path
    node: ast.expr
    value: Any
    is_likely: bool = True  # to be a weight, by where it stands
    needs_brackets: bool = False  # if it becomes negative


class Sources:
    """The files as they were when they were read. `entry` is like `evaluate` or `Bot.rate`.

    A name holds no line number, so a comment changes none. It is that of the variable and keys
    that hold the number, like `SCORES_three`, or else that of its function and its place there.
    """

    def __init__(self, files: Iterable[Path], entry: str) -> None:
        self.contents: dict[Path, bytes] = {}
        self._trees: dict[Path, ast.Module] = {}
        waiting = list(files)
        for file in waiting:
            if file not in self.contents and file.is_file():
                self.contents[file] = file.read_bytes()
                self._trees[file] = ast.parse(self.contents[file])
                waiting += _imported_later(file, self._trees[file])
        reached, seen = self._reached(entry), Counter[str]()
        self.literals: dict[str, Literal] = {}
        for file, owner, definition in self._definitions():
            for name, literal in _literals(file, owner, definition):
                if definition in reached:
                    seen[name] += 1
                    self.literals[name if seen[name] == 1 else f"{name}__{seen[name]}"] = literal

    def defaults(self, file: Path, line: int) -> dict[str, Literal]:
        """Those of the function that begins on `line`, which is that of its first decorator."""
        for node in ast.walk(self._trees[file]) if file in self._trees else ():
            if isinstance(node, ast.FunctionDef | ast.Lambda):
                first = next(iter(getattr(node, "decorator_list", ())), node)
                if first.lineno == line:
                    pairs = _defaults(node.args)
                    return {name: Literal(file, value, _value(value)) for name, value in pairs}
        return {}

    def rewritten(self, values: Iterable[tuple[Literal, Any]]) -> dict[Path, bytes]:
        """The files that hold these literals, with the new values and no other byte changed."""
        changed: dict[Path, bytes] = {}
        # From the last to the first, so that the places of the others stay as the parser gave them.
        for literal, value in sorted(values, key=lambda pair: _place(pair[0].node), reverse=True):
            content = changed.setdefault(literal.file, self.contents[literal.file])
            if value != literal.value:
                text = f"({value!r})" if literal.needs_brackets and value < 0 else repr(value)
                changed[literal.file] = _replaced(content, literal.node, text)
        return changed

    def _definitions(self) -> Iterator[tuple[Path, str, ast.stmt]]:
        """The statements of each file and of its classes, each with the name of its owner."""
        for file, tree in self._trees.items():
            for node in tree.body:
                if isinstance(node, ast.ClassDef):
                    yield from ((file, node.name, inner) for inner in node.body)
                elif not (isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)):
                    yield file, file.stem, node

    def _reached(self, entry: str) -> set[ast.stmt]:
        """Whatever defines a name that the entry mentions, and so on. Namesakes all count."""
        defining: dict[str, list[ast.stmt]] = {}
        for _, owner, node in self._definitions():
            for name in _defined(owner, node):
                defining.setdefault(name, []).append(node)
        reached, names = set[ast.stmt](), entry.split(".")
        for name in names:
            for node in defining.pop(name, ()):
                reached.add(node)
                names += filter(None, map(_mentioned, ast.walk(node)))
        return reached


def _imported_later(file: Path, tree: ast.Module) -> Iterator[Path]:
    """The file's neighbors that it imports, which a function may do only when it is called."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in (getattr(node, "module", None), *(alias.name for alias in node.names)):
                yield file.parent / f"{(name or '').replace('.', '/')}.py"


def _mentioned(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.name
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _defined(owner: str, node: ast.stmt) -> set[str]:
    if isinstance(node, _FUNCTIONS):
        return {owner if node.name.startswith("__") else node.name}
    names = set()
    for inner in ast.walk(node):
        if isinstance(inner, (*_FUNCTIONS, ast.alias)):
            names.add(getattr(inner, "asname", None) or inner.name)
        elif isinstance(getattr(inner, "ctx", None), ast.Store):
            names |= set(map(_mentioned, ast.walk(inner)))
        elif isinstance(inner, ast.Expr) and isinstance(inner.value, ast.Call):
            names |= set(map(_mentioned, ast.walk(inner.value.func)))  # as in `table.append(3)`
    return {name for name in names if name}


def _literals(file: Path, owner: str, definition: ast.stmt) -> Iterator[tuple[str, Literal]]:
    found = sorted(_numbers(definition, []), key=lambda pair: _place(pair[0]))
    scope = getattr(definition, "name", owner)
    for place, (node, parents) in enumerate(found, start=1):
        value, holder = _value(node), _holder(node, parents)
        is_constant = holder and (scope == "__init__" or not isinstance(definition, _FUNCTIONS))
        is_bare = not (is_constant or isinstance(parents[-1], ast.List | ast.Dict | ast.Tuple))
        is_likely = value and not (is_bare and abs(value) == 1) and not _is_structure(node, parents)
        is_base = isinstance(parents[-1], ast.BinOp) and isinstance(parents[-1].op, ast.Pow)
        name = re.sub(r"\W+", "_", holder or f"{scope}_{place}").strip("_")[:90]
        name = name if name[:1].isalpha() else f"n{name}"
        yield name, Literal(file, node, value, bool(is_likely), is_base)


def _numbers(node: ast.AST, parents: list[ast.AST]) -> Iterator[tuple[ast.expr, list[ast.AST]]]:
    """A number takes its sign with it."""
    if isinstance(node, ast.Constant | ast.UnaryOp) and type(value := _value(node)) in (int, float):
        yield from [(node, parents)] if abs(value) < _LARGEST else []
    elif not isinstance(node, ast.JoinedStr | ast.pattern):
        for child in ast.iter_child_nodes(node):
            yield from _numbers(child, [*parents, node])


def _holder(node: ast.AST, parents: list[ast.AST]) -> str:
    """The variable or argument that is set to the number, with the keys that lead to it, or ""."""
    keys: list[str] = []
    for parent in reversed(parents):
        if isinstance(parent, ast.List | ast.Tuple):
            keys.insert(0, str(parent.elts.index(node)))  # type: ignore[arg-type]
        elif isinstance(parent, ast.Dict) and node in parent.values:
            key = parent.keys[parent.values.index(node)]
            keys.insert(0, (_mentioned(key) or ast.unparse(key).strip("'")) if key else "")
        elif isinstance(parent, ast.keyword):
            keys.insert(0, parent.arg or "")
        elif isinstance(parent, ast.arguments):
            names = [name for name, value in _defaults(parent) if value is node]
            return "_".join(names and names + keys)
        elif isinstance(parent, ast.Assign | ast.AnnAssign):
            target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
            if isinstance(target, ast.Tuple) and keys and keys[0].isdigit():
                target = target.elts[min(int(keys.pop(0)), len(target.elts) - 1)]
            return "_".join([_mentioned(target) or ast.unparse(target), *keys])
        elif not (isinstance(parent, ast.Call) and keys):  # as in `np.array([3, 4])`
            break
        node = parent
    return ""


def _is_structure(node: ast.AST, parents: list[ast.AST]) -> bool:
    """Whether the number is in a comparison, a range, an index or a key."""
    return any(
        isinstance(parent, ast.Compare)
        or (isinstance(parent, ast.Call) and _mentioned(parent.func) == "range")
        or (isinstance(parent, ast.Subscript) and child is parent.slice)
        or (isinstance(parent, ast.Dict) and child in parent.keys)
        for parent, child in zip(parents, [*parents[1:], node], strict=True)
    )


def _defaults(given: ast.arguments) -> list[tuple[str, ast.expr]]:
    names = [*given.posonlyargs, *given.args][::-1]
    pairs = [*zip(names, given.defaults[::-1], strict=False)]
    keyword_only = zip(given.kwonlyargs, given.kw_defaults, strict=True)
    return [(name.arg, value) for name, value in (*pairs, *keyword_only) if value]


def _value(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return None


def _place(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _replaced(content: bytes, node: ast.expr, text: str) -> bytes:
    """The parser counts columns in bytes of UTF-8, whatever the file's encoding."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
    source = content.decode(encoding).encode()
    lines = source.splitlines(keepends=True)
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: (node.end_lineno or 0) - 1])) + (node.end_col_offset or 0)
    return (source[:start].decode() + text + source[end:].decode()).encode(encoding)
