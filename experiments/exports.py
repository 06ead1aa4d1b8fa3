"""The exported C++ and Java engines against ck-engine, with the same weights.

    exports.py speed WEIGHTS GAME...          nodes a second of CPU time
    exports.py start WEIGHTS GAME...          first moves of new processes, at a 300 ms deadline
    exports.py level WEIGHTS GAME...          Elo against `tuned`, both at depth 4

Every entry holds its tournaments' games, and is built with no options. It holds the games that are
given too, except under --unnamed.
"""

import argparse
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

import psutil
from entries import built, request
from tables import elo

import tuning
from ck_engine import Game, Limit, Move, Position, Searcher, weights_for

FOLDER = Path("runs/exports").resolve()
DEADLINE = 300
DEPTH = 4


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(weights: str, games: list[Game], language: str) -> list[str]:
    """The command that runs the entry."""
    out = FOLDER / f"TeamAI.{language}"
    named = None if options.unnamed else games
    limit = Limit(depth=DEPTH) if options.measure == "level" else Limit()
    tuning.export_weights(weights, language, out, game=named, limit=limit, check=0)
    started = children_seconds()
    command = built(out)
    megabytes, seconds = out.stat().st_size / 1e6, children_seconds() - started
    print(f"{language}: {megabytes:.1f} MB, built in {seconds:.1f} s of CPU time")
    return command


def openings(game: Game, count: int) -> list[Position]:
    """Six random moves, near the center."""
    generator, positions = random.Random(0), []
    for _ in range(count):
        position = Position(game)
        while position.count < 6:
            move = generator.choice(position.legal_moves())
            row = game.height // 2 if move.row is None else move.row
            if max(abs(move.column - game.width // 2), abs(row - game.height // 2)) <= 3:
                position = position.play(move)
        positions.append(position)
    return positions


def speed(command: list[str], weights: str, game: Game) -> None:
    """The two take turns. The first positions only warm them up."""
    depth = 12 if game.width == 7 else 9 if game.gravity and not game.neutral else 8
    rules = f"{game.width} {game.height} {game.k} {game.gravity:d} {game.neutral:d}"
    searcher = Searcher(game, weights_for(weights, game))
    # A node limit makes it search every depth, as it does on a clock.
    limit, rows = Limit(depth=depth, nodes=10**12), []
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for position in openings(game, 30):
            before = sum(process.cpu_times()[:2])
            print("analyze", depth, rules, *position.cells, file=process.stdin, flush=True)
            nodes = int(process.stdout.readline().split()[1])
            seconds, started = sum(process.cpu_times()[:2]) - before, time.process_time()
            own_nodes = searcher.search(position, limit).nodes
            rows.append((nodes, seconds, own_nodes, time.process_time() - started))
    nodes, seconds, own_nodes, own_seconds = map(sum, zip(*rows[12:], strict=True))
    rate, own_rate = nodes / seconds / 1e6, own_nodes / own_seconds / 1e6
    print(
        f"  {game}: {rate:.2f} million nodes/s against {own_rate:.2f} ({rate / own_rate:.2f}); "
        f"depth {depth} takes {seconds / own_seconds:.2f} times as long"
    )


def first_move(command: list[str], game: Game) -> float:
    """Milliseconds. The shell times a program from its launch, and a class from getMove."""
    started = time.monotonic()
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        print(request(Position(game), DEADLINE), file=process.stdin, flush=True)
        process.stdout.readline()  # the report of its search
        word, number, *_ = process.stdout.readline().split()
        taken = 1000 * (time.monotonic() - started)
        process.communicate()
    return float(number) if word == "milliseconds" else taken


def start(command: list[str], games: list[Game], loops: int) -> None:
    busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(loops)]
    try:
        times = [first_move(command, games[trial % len(games)]) for trial in range(options.trials)]
    finally:
        for process in busy:
            process.kill()
    in_time = sum(taken <= DEADLINE for taken in times)
    print(
        f"  {in_time} of {len(times)} in time at load {os.getloadavg()[0]:.1f}; "
        f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


def level(command: list[str], game: Game) -> None:
    """One process serves all the games."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def entry(position: Position) -> Move:
            print(request(position, 60_000), file=process.stdin, flush=True)
            reply = next(line for line in process.stdout if line.startswith("Returning"))
            column, row = map(int, reply.split()[1:])
            return Move(column, None if game.gravity else row)

        match = tuning.play_match(
            entry, f"tuned@depth={DEPTH}", game, pairs=options.pairs, workers=1, progress=False
        )
    print(f"  {game}: {elo(match)} Elo in {match.games} games", flush=True)


parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("measure", choices=["speed", "start", "level"])
parser.add_argument("weights")
parser.add_argument("games", nargs="+", type=Game.parse)
parser.add_argument("--language", choices=["cpp", "java"], action="append")
parser.add_argument("--loops", type=int, default=os.cpu_count(), help="that keep the cores busy")
parser.add_argument("--unnamed", action="store_true")
parser.add_argument("--pairs", type=int, default=100)
parser.add_argument("--trials", type=int, default=100)
options = parser.parse_args()
for language in options.language or ["cpp", "java"]:
    command = build(options.weights, options.games, language)
    if options.measure == "start":
        start(command, options.games, options.loops)
    elif options.measure == "level":
        for game in options.games:
            level(command, game)
    else:
        for game in options.games:
            speed(command, options.weights, game)
