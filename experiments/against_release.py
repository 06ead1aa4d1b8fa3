"""Today's engines against the C++ entry of an earlier release, with odds of time.

    against_release.py OLD_CK GAME MILLISECONDS OLD_MILLISECONDS --pairs N [--engine cpp|java|ck]

OLD_CK is the `ck` command of that release, or `-` to play today's C++ entry instead. All play
`champion`, on held-out openings and one core. The times are those that they think for. The
entries are kept in runs/against-release, so delete that folder after a change.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from entries import built, request

import tuning
from ck_engine import Game, Move, Position

FOLDER = Path("runs/against-release").resolve()
GAMES = ["7x6k4", "9x7k5", "8x8k4", "8x7-2c2", "9x7k5-nogravity", "gomoku", "20x20k5-nogravity"]
# A deadline that no busy machine misses, and that leaves the entries' own caps to decide.
DEADLINE = "@time=60"


def entry(ck: str, release: str, language: str, *limit: str) -> list[str]:
    """One entry holds every board, and is kept for the next match."""
    source = FOLDER / release / language / f"TeamAI.{language}"
    if not source.exists():
        boards = [f"--game={name}" for name in GAMES if language == "cpp" or "2c2" not in name]
        options = [*boards, *limit, "--format", language, "--check=0", "--out", source]
        subprocess.run([ck, "export", "champion", *options], check=True)
    return built(source)


def player(game: Game, *command: object) -> str:
    return f"{'2c2' if game.neutral else 'connectk'}:{shlex.join(map(str, command))}{DEADLINE}"


def in_one_process(command: list[str]) -> Callable[[Position], Move]:
    """As in the shell's tournament, one JVM serves all games. It ends when this script does."""
    jvm = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def java(position: Position) -> Move:
        print(request(position, 60_000), file=jvm.stdin, flush=True)
        reply = next(line for line in jvm.stdout if line.startswith("Returning"))
        column, row = map(int, reply.split()[1:])
        return Move(column, None if position.game.gravity else row)

    return java


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("old_ck")
parser.add_argument("game", type=Game.parse, choices=list(map(Game.parse, GAMES)))
parser.add_argument("milliseconds", type=int)
parser.add_argument("old_milliseconds", type=int)
parser.add_argument("--pairs", type=int, default=200)
parser.add_argument("--engine", choices=["cpp", "java", "ck"], default="cpp")
options = parser.parse_args()
game, seconds = options.game, options.milliseconds / 1000
ck = str(Path(sys.executable).with_name("ck"))
old = entry(ck, "new", "cpp") if options.old_ck == "-" else entry(options.old_ck, "old", "cpp")
if options.engine == "ck":
    tuning.export_weights("champion", "engine", FOLDER / "engine", game=game)  # compiles
    new = f"champion@time={(seconds + 0.025) / 0.98}"  # of which it keeps 25 ms and 2% in hand
elif options.engine == "java":
    # Its cap is built in. Under a deadline of that length, it would keep a fifth in hand.
    new = in_one_process(entry(ck, f"new-{options.milliseconds}ms", "java", f"--time={seconds}"))
else:
    new = player(game, *entry(ck, "new", "cpp"), "--time", seconds)
rival = player(game, *old, "--time", options.old_milliseconds / 1000)
match = tuning.play_match(new, rival, game, pairs=options.pairs, workers=1, progress=False)
print(f"{match}\nat load {os.getloadavg()[0]:.1f}")
