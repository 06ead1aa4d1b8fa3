"""Speed against OpenSpiel, easyAI and bitbully, as ratios within one run.

    uv run --group peers experiments/speed.py FOLDER

FOLDER holds Pascal Pons's Test_L1_R2 and Test_L2_R2. A shared machine's speed drifts, so the
programs take turns in short rounds, and each figure is the median of the rounds' ratios.
Times are CPU times, except in the row about threads.
"""

import sys
import time
from pathlib import Path
from statistics import median

import bitbully
import easyAI
import pyspiel
from easyAI.games import ConnectFour
from open_spiel.python.algorithms.minimax import alpha_beta_search
from tables import show

import tuning
from ck_engine import Limit, Position, Searcher, Solver, weights_for

ROUNDS = 10
SPIEL = pyspiel.load_game("connect_four")


def columns(moves):
    return [int(digit) - 1 for digit in moves.replace(" ", "")]


def open_spiel_game(opening):
    state = SPIEL.new_initial_state()
    for column in opening:
        state.apply_action(column)
    while not state.is_terminal():
        me = state.current_player()

        def center_pieces(leaf, me=me):
            center = str(leaf)[3::8]
            return (center.count("xo"[me]) - center.count("ox"[me])) / 10

        state.apply_action(alpha_beta_search(SPIEL, state, center_pieces, 4, me)[1])


def easy_ai_game(opening):
    player = easyAI.AI_Player(easyAI.Negamax(4))
    game = ConnectFour([player, player])
    for column in opening:
        game.play_move(column)
    game.play(verbose=False)


def rate(play, openings):
    started = time.process_time()
    for opening in openings:
        play(opening)
    return len(openings) / (time.process_time() - started)


def self_play(workers):
    return tuning.play_match(
        "tuned", "tuned", depth=4, openings=4, pairs=568, workers=workers, progress=False
    )


def games_round(number):
    """Every program plays itself from four-move openings; the peers from a share of them."""
    two, started = self_play(workers=2), time.process_time()
    one = self_play(workers=1)
    ours = one.games / (time.process_time() - started)
    openings = [columns(end.history[4].moves) for end in one.positions()[2 * number :: 2 * ROUNDS]]
    return {
        "Depth-4 games/s, over OpenSpiel's": (ours, rate(open_spiel_game, openings)),
        "Depth-4 games/s, over easyAI's": (ours, rate(easy_ai_game, openings[:1])),
        "Games/s on two threads, over one": (two.games / two.seconds, one.games / one.seconds),
    }


def bitbully_solves(peer, positions):
    peer.reset_node_counter()
    started = time.process_time()
    for moves in positions:
        peer.mtdf(bitbully.Board(columns(moves)))
    return time.process_time() - started, peer.get_node_counter()


def search_round(number, folder, peer, solver):
    openings, middles = (
        (folder / name).read_text().split()[::2] for name in ("Test_L1_R2", "Test_L2_R2")
    )
    seconds, nodes = bitbully_solves(peer, openings[number::200])
    figures = {}
    for name in ("tuned", "winpaths"):
        searcher = Searcher("connect4", weights_for(name))
        started = time.process_time()
        results = [
            searcher.search(Position("connect4", moves), Limit(depth=14))
            for moves in openings[number::20]
        ]
        ours = sum(result.nodes for result in results) / (time.process_time() - started)
        figures[f"Nodes/s with `{name}`, over bitbully's"] = ours, nodes / seconds
    started = time.process_time()
    for moves in middles[number::ROUNDS]:
        solver.solve(Position("connect4", moves))
    ours = time.process_time() - started
    theirs, _ = bitbully_solves(peer, middles[number::ROUNDS])
    return figures | {"Seconds to solve 100 of Test_L2_R2, over bitbully's": (ours, theirs)}


def summary(name, pairs):
    ratios = [ours / theirs for ours, theirs in pairs]
    medians = [
        f"{value:,.{0 if value > 20 else 2}f}" for value in map(median, zip(*pairs, strict=True))
    ]
    return name, f"{median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}", *medians


if __name__ == "__main__":
    peer, solver = bitbully.BitBully(opening_book=None), Solver("connect4")
    rounds = [games_round(number) for number in range(ROUNDS)]
    for number, figures in enumerate(rounds if sys.argv[1:] else ()):
        figures |= search_round(number, Path(sys.argv[1]), peer, solver)
    rows = [summary(name, [figures[name] for figures in rounds]) for name in rounds[0]]
    show("Speed", ["Measure", "Ratio", "Range", "Ours", "Theirs"], rows)
