"""Checks the entries that `ck export --venue` writes, each built with no options.

    venues.py level [VENUE...]   Elo at equal depth against `champion`, and CodinGame's against
                                 `tuned` too; and the size of Gomocup's Windows program
    venues.py clock              CodinGame's entry on the site's clock, from both seats, with and
                                 without steals. Run it on a core that is otherwise idle

The Windows program needs MinGW, which is Debian's g++-mingw-w64-x86-64.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from entries import built

import tuning
from ck_engine import Game, Limit, Move, Position, Searcher, weights_for

FOLDER = Path("runs/venues").resolve()
MINGW = "x86_64-w64-mingw32-g++"
CODINGAME = Game.parse("9x7k4")
STEAL, NO_ACTION = -2, -1
VENUES = {
    "connectk": ["9x7k5-nogravity", "5x9k5", "5x9k5-nogravity", "8x8k4"],
    "gomocup": ["15x15k5-nogravity", "20x20k5-nogravity"],
    "kaggle": ["7x6k4"],
    "codingame": ["9x7k4"],
    "2c2": ["8x7-2c2"],
}
FIRST_DEADLINE, DEADLINE = 1000, 100


def export(venue: str, limit: Limit) -> Path:
    path = tuning.export_weights(options.source, venue=venue, out=FOLDER / venue, limit=limit)
    print(f"{venue}: {path.name}, {path.stat().st_size:,} characters", flush=True)
    return path


def format_turn(position: Position, own_id: int, index: int, last_action: int) -> str:
    """What CodinGame tells the player with that id, when it is to move."""
    marks = f"{own_id}{1 - own_id}"[:: -1 if position.turn else 1]
    rows = position.board.translate(str.maketrans("xo", marks)).split("/")
    actions = [move.column for move in position.legal_moves()] + [STEAL] * (index == 1)
    return "".join(f"{line}\n" for line in [index, *rows, len(actions), *actions, last_action])


@contextmanager
def conversation(command: str) -> Iterator[Callable[[str], str]]:
    """Gives a function that sends a request, and returns the answer."""
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen([command], stdin=pipe, stdout=pipe, stderr=nowhere, text=True) as process:

        def ask(request: str) -> str:
            print(request, end="", file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield ask


@contextmanager
def player_of(venue: str, path: Path) -> Iterator[object]:
    """Where the protocol allows it, one process serves all games."""
    if venue == "kaggle":
        yield f"kaggle:{path}@time=60"
    elif venue != "codingame":
        yield f"{venue}:{shlex.join(built(path))}@time=60"
    else:
        with conversation(built(path)[0]) as ask:
            ask("0 1\n" + format_turn(Position(CODINGAME), 0, 0, NO_ACTION))
            yield lambda position: Move(int(ask(format_turn(position, 0, 2, 0))))


def level(venue: str, depth: int, pairs: int) -> None:
    path = export(venue, Limit(depth=depth))
    # The other entries have champion's very tables. CodinGame's are rounded, which takes measuring.
    rivals = [options.source, "tuned"] if venue == "codingame" else [options.source]
    pairs *= 40 if venue == "codingame" else 1
    with player_of(venue, path) as entry:
        for game in VENUES[venue]:
            for rival in rivals:
                match = tuning.play_match(
                    entry, f"{rival}@depth={depth}", game, pairs=pairs, workers=1, progress=False
                )
                print(
                    f"  {game} against {rival}: {match.elo:+.0f} ± {match.elo_error:.0f} Elo, "
                    f"+{match.wins} ={match.draws} -{match.losses}, "
                    f"{len(match.forfeit_reasons)} kinds of forfeit",
                    flush=True,
                )
    if venue == "gomocup" and shutil.which(MINGW):
        program = path.with_name(f"{path.stem}-windows.exe")
        subprocess.run([MINGW, path, "-static", "-s", "-o", program], check=True)
        print(f"  the Windows program has {program.stat().st_size:,} bytes of 8,000,000")
    elif venue == "gomocup":
        print(f"  the Windows program was not measured: there is no {MINGW}")


def play_codingame(
    command: str, own_id: int, steals: bool, opponent: Callable[[Position], Move]
) -> tuple[str, list[float]]:
    """What happened, and the milliseconds of each answer. The first counts from the launch."""
    position, times = Position(CODINGAME), []
    request, asked = f"{own_id} {1 - own_id}\n", time.monotonic()
    index, action, was_stolen = 0, NO_ACTION, False
    with conversation(command) as ask:
        while not position.is_over:
            if index % 2 == own_id:
                request += format_turn(position, own_id, index, action)
                asked = time.monotonic() if times else asked
                answer, request = ask(request), ""
                times.append(1000 * (time.monotonic() - asked))
                action = STEAL if answer == "STEAL" else int(answer)
            else:
                action = STEAL if steals and index == 1 else opponent(position).column
            if action == STEAL and index == 1:
                was_stolen = True
            else:
                position = position.play(Move(action))
            index += 1
    own_seat = own_id ^ was_stolen
    result = {None: "drew", own_seat: "won"}.get(position.winner, "lost")
    return f"id {own_id}, {'with' if was_stolen else 'without'} a steal: {result}", times


def clock(games: int) -> None:
    command = built(export("codingame", Limit()))[0]
    searcher = Searcher(CODINGAME, weights_for("tuned", CODINGAME))
    generator, outcomes, firsts, laters = random.Random(0), Counter(), [], []

    def opponent(position: Position) -> Move:
        if position.count < 3:
            return generator.choice(position.legal_moves())
        return searcher.search(position, Limit(depth=2)).move

    opponent(Position(CODINGAME, "555"))  # compiles, off the clock
    for number in range(games):
        outcome, times = play_codingame(command, number % 2, number % 4 == 0, opponent)
        outcomes[outcome] += 1
        firsts += times[:1]
        laters += times[1:]
    for outcome, count in sorted(outcomes.items()):
        print(f"  {outcome} {count}")
    for turns, times, deadline in ("first", firsts, FIRST_DEADLINE), ("later", laters, DEADLINE):
        late = sum(taken > deadline for taken in times)
        print(f"  {late} of {len(times)} {turns} turns late; the slowest in {max(times):.0f} ms")
    print(f"  at load {os.getloadavg()[1]:.1f}")


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("measure", choices=["level", "clock"])
parser.add_argument("venues", nargs="*", default=list(VENUES))
parser.add_argument("--source", default="champion", help="the weights to export")
parser.add_argument("--depth", type=int, default=4)
parser.add_argument("--pairs", type=int, default=15, help="on each board; CodinGame plays 40 times")
parser.add_argument("--games", type=int, default=200, help="on the clock")
options = parser.parse_args()
if options.measure == "clock":
    clock(options.games)
else:
    for venue in options.venues:
        level(venue, options.depth, options.pairs)
