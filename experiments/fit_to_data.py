"""Label 60,000 Connect Four positions with our solver, fit weights to them, and play `winpaths`.

    python experiments/fit_to_data.py FOLDER [FILE...]

Positions in the FILEs, such as those that accuracy is measured on, are kept out of the data.
"""

import random
import sys
from pathlib import Path

from sampling import random_position

import tuning
from ck_engine import Solver

GAME, POSITIONS = "7x6k4", 60_000
# Late enough to solve in milliseconds, and far longer than any opening that a match is played from.
PIECES = range(17, 33)
RANDOM_MOVES = 10


def key(position):
    """The same for a position's mirror image."""
    return min(position.board, "/".join(row[::-1] for row in position.board.split("/")))


def is_quiet(position):
    playable = {position.square_of(move) for move in position.legal_moves()}
    return not playable & (position.hot_squares(0) | position.hot_squares(1))


def candidates(folder):
    """From games of `winpaths` after random starts, so that no tuned weights shape the data."""
    generator, starts = random.Random(0), folder / "starts.txt"
    while True:
        positions = (random_position(GAME, RANDOM_MOVES, generator) for _ in range(500))
        starts.write_text("\n".join(position.moves for position in positions))
        match = tuning.play_match(
            "winpaths@depth=4", "winpaths@depth=6", GAME, openings=starts, workers=1, progress=False
        )
        for end in match.positions():
            # Backward, since the solver remembers the later positions.
            yield from (
                position for position in reversed(end.history[:-1]) if position.count in PIECES
            )


def label(path, seen):
    solver, lines = Solver(GAME), []
    for position in candidates(path.parent):
        if key(position) in seen or not is_quiet(position):
            continue
        seen.add(key(position))
        solution = solver.solve(position)
        pieces_left = (position.game.area + 2 - position.count - solution.plies) // 2
        score = {"win": pieces_left, "draw": 0, "loss": -pieces_left}[solution.outcome]
        lines.append(f"{position.moves}\tscore {score}\n")
        if len(lines) == POSITIONS:
            break
    path.write_text(f"# {GAME}: labelled by the solver\n{''.join(lines)}")


def main(folder, *excluded):
    data = Path(folder) / "solved.txt"
    if not data.exists():
        data.parent.mkdir(parents=True, exist_ok=True)
        label(data, {key(row.position) for file in excluded for row in tuning.read_positions(file)})
    study = tuning.Study(game=GAME, optimizer="regression", start="winpaths", data=[str(data)])
    run = tuning.tune(study, Path(folder) / "run")
    print(run.verdict, *run.notes(), sep="\n")
    for opponent in ("winpaths", "tuned"):
        print(f"\n{tuning.play_match(run, opponent, depth=4, openings=4, pairs=568)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
