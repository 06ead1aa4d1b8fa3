"""Gomoku in the Smart Game Format. Squares are two letters, with `aa` at the top left."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

from sgfmill import sgf_grammar

from ck_engine import Game, InputError
from ck_engine.errors import located, quoted
from tuning.data.formats.base import Format, gomoku_on, log, place_stones, starts_like
from tuning.data.listed import DRAW, FIRST_WINS, SECOND_WINS, Listed
from tuning.data.replay import squares_played

Node = dict[str, list[bytes]]

_GOMOKU = "4"
_BOOK_COMMENT = "opening move"
_RESULT_OF_LETTER = {"B": FIRST_WINS, "W": SECOND_WINS, "0": DRAW, "D": DRAW}
_TEXT_OF_RESULT = {FIRST_WINS: "B+1", SECOND_WINS: "W+1", DRAW: "0"}
_FREESTYLE = ("", "0", "freestyle")


class _Cursor:
    """The parser keeps no places, so lines are found by searching on for what it returns."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at, self.line = data, 0, 1

    def seek(self, at: int) -> int:
        if at > self._at:
            self.line += self._data.count(b"\n", self._at, at)
            self._at = at
        return self.line

    def find(self, value: bytes, end: int) -> int:
        return self.seek(self._data.find(b"[" + value + b"]", self._at, end) + 1)


def _read(text: str, assumed: Game) -> Iterator[Listed]:
    data, end = text.encode(), 0
    other_rules: set[str] = set()
    cursor = _Cursor(data)
    while found := re.compile(rb"\(\s*;").search(data, end):
        line = cursor.seek(found.start())
        _, end = sgf_grammar.tokenise(data, found.start())
        try:
            tree = sgf_grammar.parse_sgf_game(data[found.start() : end])
        except ValueError as error:
            raise InputError(f"line {cursor.seek(end)}: not valid SGF ({error})") from None
        nodes = list(sgf_grammar.main_sequence_iter(tree))
        root = nodes[0]
        with located(f"line {line}"):
            listed = Listed(_game(root, assumed), line)
        rules = _text(root, "RU")
        if rules.lower() not in (*_FREESTYLE, *other_rules):
            other_rules.add(rules.lower())
            log.warning("line %d: rules %s are read as freestyle", line, quoted(rules))
        listed.result = _RESULT_OF_LETTER.get(_text(root, "RE")[:1].upper())
        if "PB" in root and "PW" in root:
            listed.players = _text(root, "PB"), _text(root, "PW")
        stones = _stones(listed, nodes, cursor, end)
        place_stones(listed, stones)
        yield listed


def _text(node: Node, name: str) -> str:
    return sgf_grammar.simpletext_value(node.get(name, [b""])[0]).decode().strip()


def _game(root: Node, assumed: Game) -> Game:
    if _text(root, "GM") not in ("", _GOMOKU):
        raise InputError(f"GM is {quoted(_text(root, 'GM'))}, but Gomoku is {_GOMOKU}")
    size = re.fullmatch(r"([0-9]{1,4})(?: *: *([0-9]{1,4}))?", _text(root, "SZ") or "15")
    if not size:
        raise InputError(f"cannot read the board's size, {quoted(_text(root, 'SZ'))}")
    with suppress(InputError):
        assumed = Game.parse(_text(root, "GC"))  # where `write` names the game
    return gomoku_on(int(size[1]), int(size[2] or size[1]), assumed)


def _stones(
    listed: Listed, nodes: list[Node], cursor: _Cursor, end: int
) -> list[tuple[int, int, int]]:
    """Each stone's line, column and row. Stones that are set up count as the opening."""
    set_up = zip_longest(nodes[0].get("AB", []), nodes[0].get("AW", []))
    played = [
        (color, value, listed.line)
        for pair in set_up
        for color, value in zip("BW", pair, strict=True)
        if value is not None
    ]
    listed.opening = len(played)
    for node in nodes:
        for color in node.keys() & "BW":
            played.append((color, node[color][0], cursor.find(node[color][0], end)))
            if "C" in node and _text(node, "C").lower() == _BOOK_COMMENT:
                listed.opening = len(played)
    while played and not played[-1][1]:  # passes at the end
        played.pop()
    stones = []
    for count, (color, value, line) in enumerate(played):
        square = value.strip().lower()
        if color != "BW"[count % 2]:
            raise InputError(f"line {line}: {color} moves out of turn")
        if len(square) != 2:
            raise InputError(f"line {line}: a move is two letters, not {quoted(value.decode())}")
        stones.append((line, square[0] - ord("a"), listed.game.height - 1 - square[1] + ord("a")))
    return stones


def write(records: Sequence[Listed]) -> str:
    return "".join(sgf_grammar.serialise_game_tree(_tree(listed)).decode() for listed in records)


def _tree(listed: Listed) -> sgf_grammar.Coarse_game_tree:
    game = listed.game
    size = str(game.width) if game.width == game.height else f"{game.width}:{game.height}"
    root = {"FF": "4", "GM": _GOMOKU, "CA": "UTF-8", "SZ": size, "GC": str(game)}
    root.update(zip(("PB", "PW"), listed.players, strict=False))
    if listed.result:
        root["RE"] = _TEXT_OF_RESULT[listed.result]
    nodes = [root]
    for count, (column, row) in enumerate(squares_played(listed)):
        nodes.append(
            {"BW"[count % 2]: chr(ord("a") + column) + chr(ord("a") + game.height - 1 - row)}
        )
        if count < listed.opening:
            nodes[-1]["C"] = _BOOK_COMMENT
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence = [
        {
            name: [sgf_grammar.escape_text(value.encode(errors="replace"))]
            for name, value in node.items()
        }
        for node in nodes
    ]
    return tree


SGF = Format("SGF", starts_like(r"^[^#\t\n]*?\(\s*;\s*[a-z]+\s*\["), _read)
