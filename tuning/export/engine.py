"""A folder that tournament controllers can start with no arguments."""

import importlib
import subprocess
import sys
from pathlib import Path

from ck_engine import Game, InputError, Limit, Position, Weights
from ck_engine.evaluation import FILE_NAME
from ck_engine.protocols import connectk, two_connect_two
from ck_engine.text import write_text

_NOTES = "README.txt"
_HEADING = "An engine exported by ck-tuning."
_TEST_SECONDS = 120
_LAUNCHER = '''#!/usr/bin/env python3
"""Starts ck-engine with the weights in this folder. Any Python 3 can run this file."""

import os
import subprocess
import sys

PYTHON = {python!a}  # one that has ck-tuning installed
PLAYER = os.path.join(os.path.dirname(os.path.realpath(__file__)), {weights!a}) + {options!a}

command = [PYTHON if os.path.exists(PYTHON) else sys.executable]
command += ["-P", "-m", "ck_engine.protocols.main", "--protocol", {protocol!a}]
# Options given to this file come first; the shipped weights stand in under other rules.
command += [*sys.argv[1:], "--player", PLAYER, "--player", "tuned" + {options!a}]
if os.name == "nt":
    sys.exit(subprocess.call(command))
os.execv(command[0], command)
'''


def export_engine(weights: Weights, game: Game, folder: Path, limit: Limit) -> None:
    notes = folder / _NOTES
    is_ours = notes.is_file() and notes.read_bytes().startswith(_HEADING.encode())
    if folder.exists() and not is_ours and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an exported engine; choose another folder")
    folder.mkdir(exist_ok=True)
    launchers = {"2c2": "2c2.py"} if game.neutral else {"connectk": "connectk.py"}
    launchers |= {} if game.gravity else {"gomocup": "pbrain-ck.py"}
    usage = [f"  {name}: for the {protocol} protocol" for protocol, name in launchers.items()]
    advice = "They need ck-tuning installed. On another machine, export again so that it compiles."
    write_text(
        notes, "\n".join([_HEADING, f"Weights for {weights.game}. Launchers:", *usage, advice, ""])
    )
    weights.save(folder / FILE_NAME)
    options = ",".join(f"{key}={value}" for key, value in vars(limit).items() if value)
    for protocol, name in launchers.items():
        source = _LAUNCHER.format(
            python=sys.executable,
            weights=FILE_NAME,
            options=options and f"@{options}",
            protocol=protocol,
        )
        write_text(folder / name, source)
        (folder / name).chmod(0o755)
        if sys.platform == "win32":
            write_text((folder / name).with_suffix(".bat"), '@py "%~dpn0.py" %*\n')
    _play_test_move(folder / next(iter(launchers.values())), game)


def _play_test_move(launcher: Path, game: Game) -> None:
    """Compile first, so that neither this move nor the first real one waits for the compiler."""
    importlib.import_module("ck_engine.search.searcher")
    position = Position(game)
    protocol = two_connect_two if game.neutral else connectk
    request = (
        two_connect_two.format_request(position)
        if game.neutral
        else connectk.format_request(position, _TEST_SECONDS)
    )
    player = f"{launcher.with_name(FILE_NAME).resolve()}@depth=2"
    answer = subprocess.run(
        [sys.executable, launcher, "--player", player],
        input=request + "\n",
        capture_output=True,
        text=True,
        check=False,
    )
    if protocol.parse_reply(answer.stdout, position) not in position.legal_moves():
        raise OSError(
            f"the exported engine failed its test move: {' '.join(answer.stderr.split())[-300:]}"
        )
