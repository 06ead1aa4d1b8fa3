"""How hard the solver tries on the positions of a game, whose early ones could take for ever.

The limits are in nodes, so that results are the same on any machine.
"""

from ck_engine import Position, Solution, Solver

QUICK_NODES = 2_000_000
# Without gravity a node costs more, and few positions are solved by trying longer.
QUICK_NODES_WITHOUT_GRAVITY = 200_000
# This finishes nearly any position of Connect-K with gravity that has so few empty squares.
PATIENT_NODES = 300_000_000
PATIENT_SQUARES = 31


def solve_in_game(
    solver: Solver, position: Position, seconds: float | None, is_patient: bool = False
) -> Solution:
    """Within `seconds` if they are given, and else within the limits above."""
    game = position.game
    if seconds:
        return solver.solve(position, seconds)
    if not game.gravity:
        return solver.solve(position, nodes=QUICK_NODES_WITHOUT_GRAVITY)
    is_small = game.area - position.count <= PATIENT_SQUARES and not game.neutral
    return solver.solve(position, nodes=PATIENT_NODES if is_patient and is_small else QUICK_NODES)
