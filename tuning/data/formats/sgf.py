"""Gomoku in the Smart Game Format. Squares are two letters, with `aa` at the top left."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sgfmill import sgf_grammar

from ck_engine import Game, InputError, __version__
from ck_engine.errors import located, quoted
from ck_engine.text import MEGABYTE
from tuning.data.formats.base import Format, Source, starts_like
from tuning.data.formats.stones import Stone, gomoku_on, place_stones
from tuning.data.record import DRAW, FIRST_WINS, SECOND_WINS, Record
from tuning.data.replay import squares_played

Node = dict[str, list[bytes]]

MAX_GAME_BYTES = MEGABYTE
MAX_MAIN_LINE = 10_000  # nodes
MAX_EMPTY_NODES = 500_000  # in a file
_GOMOKU = "4"
# No GM means Go, which is 1. Renju editors write that or 5.
_PERHAPS_GOMOKU = ("", "1", "5")
_BOOK_COMMENT = "opening move"
_RESULT_OF_LETTER = {"B": FIRST_WINS, "W": SECOND_WINS, "0": DRAW, "D": DRAW}
_TEXT_OF_RESULT = {FIRST_WINS: "B+1", SECOND_WINS: "W+1", DRAW: "0"}
_FORFEIT = re.compile(r"^[BW]\+[TF]|time|forfeit|illegal|forbidden|crash", re.IGNORECASE)
_NAME_OF_RULES = {"0": "", "freestyle": "", "1": "exact five", "4": "renju"}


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


def _read(source: Source) -> Iterator[Record]:
    data, end = _as_utf8(source.text), 0
    empty_nodes = re.finditer(rb";(?=\s*[;()])", data)
    if next(islice(empty_nodes, MAX_EMPTY_NODES, None), None):
        raise InputError(f"holds more than the limit of {MAX_EMPTY_NODES:,} empty nodes")
    cursor = _Cursor(data)
    while found := re.compile(rb"\(\s*;").search(data, end):
        line, limit = cursor.seek(found.start()), found.start() + MAX_GAME_BYTES
        _, end = sgf_grammar.tokenise(memoryview(data)[:limit], found.start())
        try:
            tree = sgf_grammar.parse_sgf_game(data[found.start() : end])
        except ValueError as error:
            cause = f"{error}, or a game beyond the limit of 1 MB" if len(data) > limit else error
            raise InputError(f"line {cursor.seek(end)}: not valid SGF ({cause})") from None
        nodes = list(sgf_grammar.main_sequence_iter(tree))
        if len(nodes) > MAX_MAIN_LINE:
            raise InputError(f"line {line}: a game beyond the limit of {MAX_MAIN_LINE:,} nodes")
        root = nodes[0]
        with located(f"line {line}"):
            record = Record(_game(root, source), line, is_recorded=True)
        record.result = _RESULT_OF_LETTER.get(_text(root, "RE")[:1].upper())
        record.is_forfeit = bool(_FORFEIT.search(f"{_text(root, 'RE')} {_text(root, 'TE')}"))
        if "PB" in root and "PW" in root:
            record.players = _text(root, "PB"), _text(root, "PW")
        stones, rules = _stones(record, nodes, cursor, end), _text(root, "RU")
        place_stones(source, record, stones, _NAME_OF_RULES.get(rules.lower(), rules))
        yield record


def _as_utf8(text: str) -> bytes:
    """SGF is Latin-1 unless CA names another charset. In some, a letter may hold the byte of ]."""
    data = text.encode(errors="surrogateescape")
    named = re.search(r"CA\s*\[([\w -]{1,40})\]", text)
    with suppress(LookupError, ValueError):  # an unknown charset can only garble the names
        return data.decode(named[1] if named else "latin-1", errors="replace").encode()
    return data.decode("latin-1").encode()


def _text(node: Node, name: str) -> str:
    return sgf_grammar.simpletext_value(node.get(name, [b""])[0]).decode().strip()


def _game(root: Node, source: Source) -> Game:
    assumed, kind = source.game, _text(root, "GM")
    if kind != _GOMOKU and not (source.is_given and kind in _PERHAPS_GOMOKU):
        stated = f"GM is {quoted(kind)}" if kind else "with no GM the game is Go"
        hint = "; to read it anyway, give --game" if kind in _PERHAPS_GOMOKU else ""
        raise InputError(f"{stated}, but Gomoku is GM[{_GOMOKU}]{hint}")
    size = re.fullmatch(r"([0-9]{1,4})(?: *: *([0-9]{1,4}))?", _text(root, "SZ") or "15")
    if not size:
        raise InputError(f"cannot read the board's size, {quoted(_text(root, 'SZ'))}")
    with suppress(InputError):
        assumed = Game.parse(_text(root, "GC"))  # where `write` names the game
    return gomoku_on(int(size[1]), int(size[2] or size[1]), assumed)


def _stones(record: Record, nodes: list[Node], cursor: _Cursor, end: int) -> list[Stone]:
    """Stones that are set up count as the opening, and take turns as far as they can."""
    played: list[tuple[str, bytes, int]] = []  # each one's color, value and line
    set_up: dict[str, list[bytes]] = {"B": [], "W": []}

    def play_set_up() -> None:
        while set_up["B"] or set_up["W"]:
            color = "BW"[len(played) % 2]
            if not set_up[color] or len(played) > record.game.area:
                raise InputError(
                    f"line {cursor.line}: the stones set up by AB and AW cannot come from taking "
                    "turns"
                )
            played.append((color, set_up[color].pop(0), cursor.line))
            record.opening = len(played)

    for node in nodes:
        if "AE" in node:
            raise InputError(f"line {cursor.line}: AE takes stones off, which no move does")
        set_up["B"] += node.get("AB", [])
        set_up["W"] += node.get("AW", [])
        for color in sorted(node.keys() & "BW"):
            play_set_up()
            played.append((color, node[color][0], cursor.find(node[color][0], end)))
            if "C" in node and _text(node, "C").lower() == _BOOK_COMMENT:
                record.opening = len(played)
    play_set_up()

    game = record.game
    no_moves = [b"", b"pass", b"resign"] + [b"tt"] * (min(game.width, game.height) < 20)
    while played and played[-1][1].strip().lower() in no_moves:
        color, value, _ = played.pop()
        if value.strip().lower() == b"resign":
            record.result = record.result or (FIRST_WINS if color == "W" else SECOND_WINS)
    stones = []
    for count, (color, value, line) in enumerate(played):
        square = value.strip().lower()
        if color != "BW"[count % 2]:
            raise InputError(f"line {line}: {color} moves out of turn")
        if square in no_moves:
            raise InputError(f"line {line}: {color} passes, and the game goes on")
        if len(square) != 2:
            raise InputError(f"line {line}: a move is two letters, not {quoted(value.decode())}")
        stones.append(Stone(line, square[0] - ord("a"), game.height - 1 - square[1] + ord("a")))
    return stones


def write(records: Sequence[Record]) -> str:
    return "".join(sgf_grammar.serialise_game_tree(_tree(record)).decode() for record in records)


def _tree(record: Record) -> sgf_grammar.Coarse_game_tree:
    game = record.game
    size = str(game.width) if game.width == game.height else f"{game.width}:{game.height}"
    root = {"FF": "4", "GM": _GOMOKU, "CA": "UTF-8", "SZ": size, "GC": str(game)}
    root["AP"] = f"ck-tuning:{__version__}"
    root.update(zip(("PB", "PW"), record.players, strict=False))
    if record.result:
        root["RE"] = _TEXT_OF_RESULT[record.result].replace("1", "F" if record.is_forfeit else "1")
    nodes = [root]
    for count, (column, row) in enumerate(squares_played(record)):
        nodes.append(
            {"BW"[count % 2]: chr(ord("a") + column) + chr(ord("a") + game.height - 1 - row)}
        )
        if count < record.opening:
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


SGF = Format(starts_like(r"^[^#\t\n]*?\(\s*;\s*[a-z]+\s*\["), _read)
