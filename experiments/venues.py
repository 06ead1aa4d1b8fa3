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
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import tuning
from ck_engine import Game, Limit, Move, Position, Searcher, weights_for
from ck_engine.protocols import connectk
from tuning.export import VENUES, codingame, cpp, java

FOLDER = Path("runs/venues").resolve()
MINGW = "x86_64-w64-mingw32-g++"
CODINGAME = Game.parse("9x7k4")
FIRST_DEADLINE, DEADLINE = 1000, 100


def export(venue: str, limit: Limit) -> Path:
    path = tuning.export_weights(options.source, venue=venue, out=FOLDER / venue, limit=limit)
    print(f"{venue}: {path.name}, {path.stat().st_size:,} characters", flush=True)
    return path


@contextmanager
def conversation(command: tuple[str, ...]) -> Iterator[Callable[..., str]]:
    """Gives a function that sends a request, and returns the next line that has a prefix."""
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True) as process:

        def ask(request: str, prefix: str = "") -> str:
            print(request, end="", file=process.stdin, flush=True)
            return next(line for line in process.stdout if line.startswith(prefix)).strip()

        yield ask


@contextmanager
def player_of(venue: str, path: Path) -> Iterator[object]:
    """Where the protocol allows it, one process serves all games."""
    if venue == "kaggle":
        yield f"kaggle:{path}@time=60"
    elif venue in ("gomocup", "2c2"):
        yield f"{venue}:{cpp.build(path).command[0]}@time=60"
    elif venue == "connectk":
        with conversation(java.build(path).command) as ask:

            def move(position: Position) -> Move:
                reply = ask(connectk.format_request(position, 60) + "\n", connectk.REPLY)
                return connectk.parse_reply(reply, position)

            yield move
    else:
        with conversation(cpp.build(path).command) as ask:
            ask("0 1\n" + codingame.format_turn(Position(CODINGAME), 0, 0, codingame.NO_ACTION))
            yield lambda position: Move(int(ask(codingame.format_turn(position, 0, 2, 0))))


def level(venue: str, depth: int, pairs: int) -> None:
    path = export(venue, Limit(depth=depth))
    # The other entries have champion's very tables. CodinGame's are rounded, which takes measuring.
    rivals = [options.source, "tuned"] if venue == "codingame" else [options.source]
    pairs *= 40 if venue == "codingame" else 1
    with player_of(venue, path) as entry:
        for game in VENUES[venue].games:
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
    command: tuple[str, ...], own_id: int, steals: bool, opponent: Callable[[Position], Move]
) -> tuple[str, list[float]]:
    """What happened, and the milliseconds of each answer. The first counts from the launch."""
    position, times = Position(CODINGAME), []
    request, asked = f"{own_id} {1 - own_id}\n", time.monotonic()
    index, action, was_stolen = 0, codingame.NO_ACTION, False
    with conversation(command) as ask:
        while not position.is_over:
            if index % 2 == own_id:
                request += codingame.format_turn(position, own_id, index, action)
                asked = time.monotonic() if times else asked
                answer, request = ask(request), ""
                times.append(1000 * (time.monotonic() - asked))
                action = codingame.STEAL if answer == "STEAL" else int(answer)
            else:
                action = codingame.STEAL if steals and index == 1 else opponent(position).column
            if action == codingame.STEAL and index == 1:
                was_stolen = True
            else:
                position = position.play(Move(action))
            index += 1
    own_seat = own_id ^ was_stolen
    result = {None: "drew", own_seat: "won"}.get(position.winner, "lost")
    return f"id {own_id}, {'with' if was_stolen else 'without'} a steal: {result}", times


def clock(games: int) -> None:
    command = cpp.build(export("codingame", Limit())).command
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
