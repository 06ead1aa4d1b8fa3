import csv

import pytest

from ck_engine import Limit
from ck_engine.players.grad_sp import choose
from ck_engine.protocols.two_connect_two import parse_request


@pytest.mark.slow
def test_every_recorded_reply_and_node_count(ground_truth):
    with (ground_truth / "grad_sp_moves.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert rows
    for row in rows:
        result = choose(parse_request(row["message"]), Limit(depth=2 * int(row["ply_depth"]) + 1))
        reply = f"({result.move.column + 1},{'g' if result.move.neutral else 'r'})"
        assert (reply, result.nodes) == (row["reply"], int(row["nodes"]))


@pytest.mark.slow
def test_the_first_move_with_and_without_sorting(ck):
    command = ("analyze", "--player", "grad-sp@depth=7")
    assert ck.json(*command)["nodes"] == 517_297
    assert ck.json(*command, "--no-sorting")["nodes"] == 3_770_048


def test_it_keeps_to_its_game_and_depths(ck):
    assert "3, 5 or 7" in ck.refuses("analyze", "--player", "grad-sp@depth=4")
    assert "only 2-Connect-2" in ck.refuses("analyze", "--player", "grad-sp", "--game", "connect4")
