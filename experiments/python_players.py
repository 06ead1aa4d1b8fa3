"""What a heuristic's games cost: the search's share of the time, and the gain from two workers."""

import time
import zlib

import numpy as np

import tuning

CALL_SECONDS, PAIRS, ROUNDS = 50e-6, 200, 3


def evaluate(board: np.ndarray, salt: int = 0) -> int:
    """Keeps its core busy for 50 microseconds. Random scores give the search no easy order."""
    end = time.thread_time() + CALL_SECONDS
    score = zlib.crc32(board.tobytes(), salt)
    while time.thread_time() < end:
        pass
    return score


def play(function: object, workers: int, pairs: int, game: str = "connect4") -> float:
    players = [tuning.Heuristic(function, depth=2, salt=salt) for salt in (0, 1)]
    started = time.perf_counter()
    tuning.play_match(*players, game=game, pairs=pairs, workers=workers, progress=False)
    return time.perf_counter() - started


def share(game: str, pairs: int) -> float:
    """Of this process's CPU time in a whole match, all that is not the function's 50 µs."""
    calls = []

    def counted(board: np.ndarray, salt: int = 0) -> int:
        calls.append(0)
        return evaluate(board, salt)

    play(evaluate, 1, 1, game)
    started = time.process_time()
    play(counted, 1, pairs, game)
    return 1 - len(calls) * CALL_SECONDS / (time.process_time() - started)


if __name__ == "__main__":
    for game, pairs in (("connect4", 30), ("2c2", 8), ("9x7k5-nogravity", 2)):
        print(f"{game}: {share(game, pairs):.0%} of the time is outside the function", flush=True)
    for _ in range(ROUNDS):
        one, two = (2 * PAIRS / play(evaluate, workers, PAIRS) for workers in (1, 2))
        print(f"Games a second: {one:.1f} on one worker, {two:.1f} on two: {two / one:.2f} times")
