"""The C++ entry against any Gomocup engine, at equal CPU time, from level openings.

    gomoku.py gomocup:COMMAND MILLISECONDS --pairs N [--nodes N] [--central] [--seed N]

With --nodes, the rival's `INFO max_node` starts there, and is steered so that both sides use the
same CPU time. Without it, COMMAND must set the rival's time, as in `gomocup:./old --time 0.02`.
CPU time is read from Linux's /proc, and the entry is built to read a CPU clock, so a busy machine
does no harm. Make the same change in an older entry. Ours is kept in runs/gomoku, so delete that
folder after a change.
"""

import argparse
import shlex
import subprocess
import tempfile
from pathlib import Path

from entries import built

import tuning
from ck_engine import Game, Limit, Move, Position, Searcher, weights_for
from ck_engine.game import decode_move, replay
from ck_engine.protocols import gomocup
from tuning.arena.openings import HELD_OUT, book

GAME = Game.parse("gomoku")
SOURCE = Path("runs/gomoku/TeamAI.cpp").resolve()
WALL_CLOCK = "1000.0 * time.tv_sec + time.tv_usec / 1000.0"
CPU_CLOCK = "1000.0 * std::clock() / CLOCKS_PER_SEC"
LENGTHS = 3, 4, 5, 6
CANDIDATES = 4  # for each opening that is kept


class Brain:
    """An engine's process, and the CPU time of its moves. It ends when this script does."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        self.board: Position | None = None
        self.spent, self.moves = 0.0, 0
        self.send(gomocup.format_start(GAME), "INFO timeout_turn 1000000")

    def send(self, *lines: str) -> None:
        print(*lines, sep="\n", file=self.process.stdin, flush=True)

    def clock(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6

    @property
    def milliseconds(self) -> float:
        return self.spent / self.moves

    def move(self, position: Position) -> Move:
        is_first = self.board is None or position.previous != self.board
        if is_first:
            if self.board is not None:
                self.send("RESTART")
            next(line for line in self.process.stdout if line.startswith("OK"))
        started = self.clock()
        self.send(*gomocup.format_request(position, is_first=is_first))
        move = next(filter(None, (gomocup.parse_move(line) for line in self.process.stdout)))
        self.spent, self.moves = self.spent + self.clock() - started, self.moves + 1
        self.board = position.play(move)
        return move


def level_openings(count: int, length: int, central: bool, seed: int) -> list[str]:
    """The held-out openings whose scores are nearest to 0. Central ones keep to the middle 7x7."""
    rows = book(GAME, HELD_OUT, CANDIDATES * count * (100 if central else 1), seed, length).moves
    if central:
        column, row = divmod(rows.astype(int) // 2, GAME.height)
        rows = rows[((abs(column - 7) <= 3) & (abs(row - 7) <= 3)).all(axis=1)]
    searcher = Searcher(GAME, weights_for("champion", GAME))

    def lead(moves) -> float:
        return abs(searcher.search(replay(GAME, moves), Limit(nodes=10_000)).score.value)

    kept = sorted(rows[: CANDIDATES * count], key=lead)[:count]
    return [" ".join(str(decode_move(GAME, code)) for code in moves) for moves in kept]


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("rival")
parser.add_argument("milliseconds", type=float)
parser.add_argument("--pairs", type=int, default=200)
parser.add_argument("--nodes", type=int)
parser.add_argument("--central", action="store_true")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--games", type=Path, help="a file for the games")
options = parser.parse_args()
if not SOURCE.exists():
    tuning.export_weights("champion", "cpp", SOURCE, game=GAME, check=0)
    SOURCE.write_text(SOURCE.read_text().replace(WALL_CLOCK, CPU_CLOCK))
ours = Brain([*built(SOURCE), "--time", str(options.milliseconds / 1000)])
theirs = Brain(shlex.split(options.rival.removeprefix("gomocup:")))
granted = []  # the rival's limit on nodes, for each of its moves


def entry(position: Position) -> Move:
    return ours.move(position)


def rival(position: Position) -> Move:
    if options.nodes:
        nodes = options.nodes
        if len(granted) >= 50:
            nodes = round(sum(granted) / theirs.spent * ours.milliseconds)
        granted.append(nodes)
        theirs.send(f"INFO max_node {nodes}")
    return theirs.move(position)


with tempfile.TemporaryDirectory() as folder:
    each, file = options.pairs // len(LENGTHS), Path(folder, "level.txt")
    lines = [
        line for n in LENGTHS for line in level_openings(each, n, options.central, options.seed)
    ]
    file.write_text("\n".join(lines))
    match = tuning.play_match(entry, rival, GAME, openings=file, workers=1, progress=False)
if options.games:
    match.save_games(options.games)
print(match)
print(f"CPU time for a move: {ours.milliseconds:.1f} ms against {theirs.milliseconds:.1f} ms")
for brain in (ours, theirs):
    brain.send("END")
