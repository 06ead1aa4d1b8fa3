"""How often `ck review` names the one error in a Connect Four game of otherwise perfect play."""

import random
import time

import tuning
from ck_engine import Position, Solver

GAME, GAMES, START = "7x6k4", 50, 12


def game_with_one_error(solver, generator):
    """Random moves, then perfect ones, but for one that loses a game that was not lost."""
    position, error = Position(GAME), None
    earliest = START + generator.randrange(12)
    while not position.is_over:
        moves = position.legal_moves()
        generator.shuffle(moves)
        move = moves[0]
        if position.count >= START:
            solution = solver.solve(position)
            move = solution.move
            if error is None and position.count >= earliest and solution.outcome != "loss":
                losing = (
                    choice
                    for choice in moves
                    if solver.solve(position.play(choice)).outcome == "win"
                )
                if wrong := next(losing, None):
                    move, error = wrong, position.count + 1
        position = position.play(move)
    return position, error


solver, generator, games = Solver(GAME), random.Random(0), []
while len(games) < GAMES:
    end, error = game_with_one_error(solver, generator)
    if error:
        games.append((end, error))

started = time.process_time()
review = tuning.review_games([end for end, _ in games], progress=False)
named = [game.decisive and game.decisive.number for game in review.games]
errors = [error for _, error in games]
right = sum(found == error for found, error in zip(named, errors, strict=True))
print(f"Named {right} of {GAMES} errors, at moves {min(errors)} to {max(errors)}")
print(f"{(time.process_time() - started) / GAMES:.1f} s a game")
