"""A folder that tournament controllers can start with no arguments."""

import sys
from pathlib import Path

from ck_engine import Game, InputError, Limit, Position
from ck_engine.evaluation import FILE_NAME, text_of, to_document
from ck_engine.search import compile_for
from tuning.export.entry import Entry, Exported
from tuning.export.proof import Executable
from tuning.ownership import write_files
from tuning.players import make_player
from tuning.players.games import asking

_NOTES = "README.txt"
_HEADING = "An engine exported by ck-tuning."
_LAUNCHER = '''#!/usr/bin/env python3
"""Starts ck-engine with the weights in this folder. Any Python 3 can run this file."""

import os
import subprocess
import sys

PYTHON = {python!a}  # one that has ck-tuning installed
PLAYER = os.path.join(os.path.dirname(os.path.realpath(__file__)), {weights!a}) + {options!a}

command = [PYTHON if os.path.exists(PYTHON) else sys.executable]
command += ["-P", "-m", "ck_engine.protocols.main", "--protocol", {protocol!a}]
# Options given to this file come first; built-in weights play the boards that suit them better.
command += [*sys.argv[1:], "--player", PLAYER, "--player", {built_in!a} + {options!a}]
if os.name == "nt":
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
'''


def export(entry: Entry, out: Path) -> Exported:
    game, weights = entry.boards[0].game, entry.only_weights("engine")
    boards = " and ".join(str(board.game) for board in entry.boards)
    launchers = _launchers(entry, game)
    usage = [f"  {name}: for the {protocol} protocol" for name, protocol in launchers.items()]
    elsewhere = f"On another board it plays the nearer of these weights and {entry.built_in}'s."
    advice = "They need ck-tuning installed. On another machine, export again so that it compiles."
    lines = [_HEADING, f"Weights for {boards}. Launchers:", *usage, advice, elsewhere, ""]
    weights = weights if game in weights.games else weights.for_game(game)
    files = {out / _NOTES: "\n".join(lines), out / FILE_NAME: text_of(to_document(weights))}
    options = ",".join(f"{key}={value}" for key, value in vars(entry.limit).items() if value)
    for name, protocol in launchers.items():
        files[out / name] = _LAUNCHER.format(
            python=sys.executable,
            weights=FILE_NAME,
            built_in=entry.built_in,
            options=f"@{options}" if options else "",
            protocol=protocol,
        )
        if sys.platform == "win32":
            files[(out / name).with_suffix(".bat")] = batch_file(sys.executable)
    if any(out.glob("*")) and not (entry.force or (out / _NOTES).exists()):
        raise InputError(f"{out} is not an exported engine; choose another folder, or give --force")
    write_files(files, entry.force)
    for name in launchers:
        (out / name).chmod(0o755)
    checked, note = False, "Not checked, as asked. Its first move may have to compile."
    if entry.check:
        for board in entry.boards:
            _play_test_move(out / next(iter(launchers)), board.game)
        checked, note = True, "Checked: it compiled its kernel and played a test move."
    return Exported(out, entry.boards, checked, f"{elsewhere}\n{note}")


def _launchers(entry: Entry, game: Game) -> dict[str, str]:
    """Each file's protocol."""
    if game.neutral:
        return {"2c2.py": "2c2"}
    entry.check_tournament_name()
    launchers = {f"{entry.name}.py": "connectk", "connectk.py": "connectk"}
    if not game.gravity:
        launchers["pbrain-ck.py"] = "gomocup"
    return launchers


def batch_file(python: str) -> str:
    """Runs the launcher of the same name. Inside cmd's quotes, only % has a meaning."""
    escaped = python.replace("%", "%%")
    lines = ["@echo off", f'"{escaped}" "%~dpn0.py" %*', ""]
    if not python.isascii():
        lines.insert(1, "chcp 65001 >nul")  # cmd reads the file in the console's code page
    return "\r\n".join(lines)


def _play_test_move(launcher: Path, game: Game) -> None:
    """Compile first, so that neither this move nor the first real one waits for the compiler."""
    compile_for(game)
    shallow = ("--player", f"{launcher.with_name(FILE_NAME).resolve()}@depth=2")
    program = Executable("Python", (sys.executable, str(launcher.resolve())), shallow)
    try:
        with asking(make_player(program.quick_player(game), game, Limit()), game, 0) as ask:
            ask(Position(game))
    except InputError as error:
        raise OSError(f"the exported engine failed its test move: {error}") from None
