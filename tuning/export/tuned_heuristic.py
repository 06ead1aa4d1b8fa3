"""A heuristic's own file, with the tuned values as its defaults and no other byte changed.

The values keep all their digits, so that the file plays exactly as the measured player did.
"""

import ast
import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ck_engine import InputError
from tuning.analysis.source import SourceLike, run_of
from tuning.export.entry import Exported
from tuning.ownership import write_files
from tuning.players.heuristic import HeuristicPlayer
from tuning.players.user_code import definition_of
from tuning.study.own_engine import describe
from tuning.study.run import Run
from tuning.study.trial import check_players

_BOM = "\ufeff"


def run_among(sources: Sequence[SourceLike]) -> Run | None:
    """The run of a heuristic, if that is what the sources are."""
    run = run_of(sources[0]) if len(sources) == 1 else None
    return run if run and run.study.heuristic else None


def export(run: Run, out: Path, force: bool) -> Exported:
    player = run.player()
    assert isinstance(player, HeuristicPlayer)
    start = player.with_values(run.start)
    check_players({"engine": start}, player.with_values, run.journal)
    file, line = definition_of(player.code.function)
    if not (inspect.isroutine(inspect.unwrap(player.code.function)) and os.path.isfile(file)):
        raise InputError(
            f"{player.name}: only a plain function or method in a file can be exported"
        )
    if out.suffix.lower() != ".py":
        raise InputError(f"{out}: a tuned heuristic is a Python file, like tuned.py")
    if out.exists() and out.samefile(file) and not force:
        raise InputError(f"{out} is the heuristic's own file; write elsewhere, or give --force")
    write_files({out: _with_defaults(Path(file), line, player.values)}, force)
    note = f"Its defaults are now {describe(run.parameters or {})}. {run.verdict}"
    return Exported(out, (), note=note)


def _with_defaults(path: Path, line: int, values: Mapping[str, Any]) -> str:
    """The file's text, with `values` in the function whose definition begins on `line`."""
    text = path.read_bytes().decode()
    source = text.removeprefix(_BOM).encode()
    defaults, lines = _defaults(ast.parse(source), line), source.splitlines(keepends=True)
    for name in values.keys() - defaults.keys():
        raise InputError(f"{path}, line {line}: {name} has no default to put its tuned value in")
    # From the last to the first, so that the places of the others stay as the parser gave them.
    for name, node in reversed(defaults.items()):
        if name in values and not _is_literal(node, values[name]):
            assert node.end_lineno
            assert node.end_col_offset
            start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
            end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
            source = source[:start] + repr(values[name]).encode() + source[end:]
    return _BOM * text.startswith(_BOM) + source.decode()


def _defaults(tree: ast.Module, line: int) -> dict[str, ast.expr]:
    """In the order of the source. Python counts a function from its first decorator."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = next(iter(getattr(node, "decorator_list", ())), node)
            if first.lineno == line:
                given = node.args
                names = [*given.posonlyargs, *given.args][::-1]
                pairs = [*zip(names, given.defaults[::-1], strict=False)][::-1]
                keyword_only = zip(given.kwonlyargs, given.kw_defaults, strict=True)
                return {name.arg: value for name, value in (*pairs, *keyword_only) if value}
    return {}


def _is_literal(node: ast.expr, value: object) -> bool:
    try:
        return ast.literal_eval(node) == value
    except ValueError:
        return False
