"""What `ck simplify` writes is enough to port a table, and to check the port."""

import csv
from pathlib import Path

import pytest

from ck_engine import Position, Weights, features, weights_for

PLANTED = {
    "paths.missing2": 3,
    "paths.moving.missing2": 2,
    "gap.missing1.gap2": 9,
    "odd_even.opener.zugzwang.phase2": 8,
    "centrality.pieces.ring0": 4,
}
LINES = [
    [(x + step * dx, y + step * dy) for step in range(4)]
    for x in range(7)
    for y in range(6)
    for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1))
    if x + 3 * dx < 7 and 0 <= y + 3 * dy < 6
]


def port(board, mover):
    """The five features for x, written from the definitions file. Rows count from 0 here."""
    at = {(x, 5 - y): cell for y, row in enumerate(board.split("/")) for x, cell in enumerate(row)}
    values, hot = dict.fromkeys(PLANTED, 0), {}
    for player, sign in (("x", 1), ("o", -1)):
        live = [line for line in LINES if all(at[square] in (player, ".") for square in line)]
        empties = [(line, [square for square in line if at[square] == "."]) for line in live]
        hot[player] = {empty[0] for _, empty in empties if len(empty) == 1}
        for line, empty in empties:
            gap = len({(x, y) for x, top in empty for y in range(top + 1) if at[x, y] == "."})
            is_vertical = line[0][0] == line[1][0]
            values["paths.missing2"] += sign * (len(empty) == 2)
            values["paths.moving.missing2"] += sign * (len(empty) == 2 and player == mover)
            values["gap.missing1.gap2"] += sign * (len(empty) == 1 and gap == 2 and not is_vertical)
        values["centrality.pieces.ring0"] += sign * sum(at[3, y] == player for y in range(6))
    deciding = [deciding_square(x, hot) for x in range(7)]
    a, b, shared = (min(deciding.count(owners), 2) for owners in ("x", "o", "xo"))
    is_phase2 = 14 <= 42 - board.count(".") < 28
    values["odd_even.opener.zugzwang.phase2"] = is_phase2 and (a > b or (a == b and shared == 1))
    return values


def deciding_square(x, hot):
    """Whose it is, if it is odd."""
    lowest = min((y for column, y in hot["x"] | hot["o"] if column == x), default=6)
    passed = False
    for y in range(lowest, min(lowest + 4, 6)):
        owners = "x" * ((x, y) in hot["x"]) + "o" * ((x, y) in hot["o"] and not passed)
        passed = y % 2 == 1 and owners == "x"
        if owners and not passed:
            return owners if y % 2 == 0 else None
    return None


@pytest.mark.slow
def test_a_port_from_the_definitions_passes_the_test_positions(ck):
    Weights("connect4", PLANTED).save("planted.json")
    command = ["simplify", "planted.json", "--size", 5, "--games", 600, "--pairs", 10, "--depth", 1]
    for _ in range(2):  # the second time replaces every file
        (size,) = ck.json(*command, "--family", "+".join(PLANTED))["sizes"]
    definitions = Path(size["definitions"]).read_text()
    for name, weight in PLANTED.items():
        assert f"\n{name} = {weight}\n" in definitions
    assert "\ndeciding square " in definitions
    rows = list(csv.DictReader(Path(size["tests"]).read_text().splitlines()))
    assert len(rows) > 200
    assert all(len({row[name] for row in rows}) > 1 for name in PLANTED)
    for row in rows:
        values = port(row["board"], "xo"[int(row["player_to_move"]) - 1])
        assert values == {name: int(row[name]) for name in PLANTED}
        assert int(row["score"]) == sum(PLANTED[name] * values[name] for name in PLANTED)


def test_the_values_of_a_position_are_the_first_players(ck):
    position = Position("connect4", "445")
    expected = features(position, 0)
    assert ck.json("features", "--moves", "445")["values"] == dict(
        zip(expected.names, expected.tolist(), strict=True)
    )
    found = ck.json("features", "--board", position.board, "--weights", "winpaths")
    assert found["values"].keys() == weights_for("winpaths").nonzero().keys()
    assert found["score"] == pytest.approx(weights_for("winpaths") @ expected)
    text = ck("features", "paths", "--moves", "4").out
    assert text.split("paths.missing3")[1].split()[0] == "7"
    assert "gap." not in text
    assert "9" in ck.refuses("features", "--moves", "49")


def test_the_values_include_the_tuples_on_the_board(ck):
    weights, name = Weights("5x4k4", tuples=["2x2"]), "tuples.2x2.a1.--/__.first"
    weights.replace({name: 2, "tuples.2x2.a1.--/__.second": 3}).save("tuples.json")
    found = ck.json("features", "--moves", "33", "--weights", "tuples.json")
    assert (found["values"], found["score"]) == ({name: 2}, 4)
