"""Before a source file is handed over, it is built, compared with the engine, and played."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from ck_engine import Game, InputError, Limit, Move, Position, Searcher, Weights
from ck_engine.evaluation import Tables
from ck_engine.game import NEUTRAL
from tuning.arena.playing import play_match
from tuning.data.random_positions import random_positions
from tuning.export.entry import Entry
from tuning.export.stand_ins import weights_on

# A move's time in the proof's games, and the deadline, which a busy machine must not miss.
MOVE_MILLISECONDS = 10
_DEADLINE_SECONDS = 60
_DEPTHS = (1, 2, 3, 4)
_NODES = 3000

Question = tuple[Position, int]  # a position, and a depth or a number of nodes


class BuiltEntry(Protocol):
    """A built entry."""

    @property
    def tool(self) -> str: ...

    def analyze(self, questions: Sequence[Question]) -> list[tuple[int, int]]:
        """For each question, the score in the units of the table and the number of nodes."""

    def quick_player(self, game: Game) -> str | Callable[[Position], Move]:
        """The entry as a player that thinks for MOVE_MILLISECONDS."""


@dataclass(frozen=True)
class Executable:
    """`command` speaks the protocols and takes `analyze` requests. `hurry` limits its time."""

    tool: str
    command: tuple[str, ...]
    hurry: tuple[str, ...]

    def analyze(self, questions: Sequence[Question]) -> list[tuple[int, int]]:
        requests = "".join(analysis_request(*question) + "\n" for question in questions)
        replies = map(str.split, run_tool(self.command, requests).splitlines())
        return [(int(score), int(nodes)) for score, nodes in replies]

    def search(self, questions: Sequence[Question]) -> list[tuple[int, ...]]:
        """Under a limit on nodes: the score, nodes, move, and nodes of the finished iterations."""
        requests = (analysis_request(*question, "analyzenodes") for question in questions)
        replies = run_tool(self.command, "\n".join(requests) + "\n").splitlines()
        return [tuple(map(int, reply.split())) for reply in replies]

    def quick_player(self, game: Game) -> str:
        words = self.command + self.hurry
        command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
        return f"{'2c2' if game.neutral else 'connectk'}:{command}@time={_DEADLINE_SECONDS}"


def analysis_request(position: Position, limit: int, word: str = "analyze") -> str:
    game = position.game
    rules = (game.width, game.height, game.k, int(game.gravity), int(game.neutral))
    return " ".join(map(str, [word, limit, *rules, *position.cells]))


class MissingToolError(Exception):
    """The machine has no working compiler for a format."""


def find_tool(names: Sequence[str], version_option: str) -> str:
    """The first of these programs that is on the PATH and starts."""
    problems = []
    for name in filter(shutil.which, names):
        try:
            run_tool([name, version_option])
            return name
        except OSError as error:
            problems.append(f"{name} is on the PATH but cannot start ({error})")
    raise MissingToolError(problems[0] if problems else f"there is no {names[0]} on the PATH")


def run_tool(command: Sequence[str | Path], requests: str = "") -> str:
    done = subprocess.run(
        command, input=requests, capture_output=True, text=True, errors="replace", check=False
    )
    if done.returncode:
        output = " ".join((done.stderr or done.stdout).split())  # a JVM may complain on either
        raise OSError(f"{Path(command[0]).name} failed: {output[:300]}")
    return done.stdout


def disagreements(
    program: BuiltEntry, weights: Weights, questions: Sequence[Question]
) -> list[str]:
    """Where the program's score is not the engine's. All questions are about one game."""
    game = questions[0][0].game
    searcher, scale, found = Searcher(game, weights), Tables(weights, game).scale, []
    for (position, depth), (score, _) in zip(questions, program.analyze(questions), strict=True):
        expected = searcher.search(position, Limit(depth=depth)).score.value
        if score / scale != expected:
            found.append(f"{position!r} at depth {depth}: {score / scale}, not {expected}")
    return found


def departures(
    program: Executable, weights: Weights, positions: Sequence[Position], nodes: int
) -> list[str]:
    """Where the program's search under a limit on nodes is not the engine's, node for node."""
    game = positions[0].game
    searcher, scale, found = Searcher(game, weights), Tables(weights, game).scale, []
    replies = program.search([(position, nodes) for position in positions])
    for position, reply in zip(positions, replies, strict=True):
        result = searcher.search(position, Limit(nodes=nodes))
        finished = result.iterations[-1].nodes if result.depth else 0
        column, row = divmod(position.square_of(result.move), game.height)
        move = 4 * (32 * column + row) + (NEUTRAL if result.move.neutral else 1 + position.turn)
        # Until an iteration ends, an exported engine has no score.
        score = round(result.score.value * scale) if result.depth else reply[0]
        if reply != (expected := (score, result.nodes, move, finished)):
            found.append(f"{position!r} at {nodes:,} nodes: {reply}, not {expected}")
    return found


def prove(entry: Entry, program: BuiltEntry, unnamed: Sequence[Game]) -> str:
    """Raises an OSError if the program is wrong. Otherwise says what was checked.

    On the `unnamed` boards the entry must score with the tables of their stand-ins.
    """
    for board in entry.boards:
        positions = random_positions(board.game, entry.check)
        questions = [(position, depth) for position in positions for depth in _DEPTHS]
        wrong = disagreements(program, board.weights, questions)
        if isinstance(program, Executable):  # the Kaggle agent has a simpler search
            wrong += departures(program, board.weights, positions, _NODES)
        if wrong:
            raise OSError(f"the export failed its check, and was not written: {wrong[0]}")
        if fault := _fault_in_play(program, board.game):
            raise OSError(f"the export failed its game, and was not written: {fault}")
    for game in unnamed:
        questions = [(position, 2) for position in random_positions(game, entry.check)]
        if wrong := disagreements(program, weights_on(entry, game), questions):
            raise OSError(f"the export failed its check, and was not written: {wrong[0]}")
    same = f", made the same search of {_NODES:,} nodes" if isinstance(program, Executable) else ""
    return (
        f"Checked with {program.tool}: on each board it gave the engine's score for {entry.check} "
        f"positions at depths 1 to {_DEPTHS[-1]}{same}, and played a game from each seat."
        + f" Its scores were right on {len(unnamed)} other boards too."
        * bool(unnamed)
    )


def _fault_in_play(program: BuiltEntry, game: Game) -> str | None:
    player = program.quick_player(game)
    try:
        match = play_match(
            player, "winpaths@depth=1", game, pairs=1, openings=0, workers=1, progress=False
        )
    except InputError as error:  # it never made a move
        return str(error)
    return ": ".join(match.forfeit_reasons[0]) if match.forfeit_reasons else None
