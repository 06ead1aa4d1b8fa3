"""The Connect-K shell's logs. Only those of its tournaments name each game's board and K."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ck_engine import Game, InputError
from ck_engine.errors import located
from tuning.data.formats.base import Format, Source, move_at, numbered_lines, starts_like
from tuning.data.record import WIN_OF_SEAT, Record
from tuning.data.replay import check

_COLOR = re.compile(r"\x1b\[[0-9;]*m")
_THREAD = re.compile(r"[0-9]\S* \S+ \[([^\]]*)\]")
_BOARD = re.compile(r"\bH: ?(\d{1,4}), W: ?(\d{1,4}), K: ?(\d{1,4}), G: ?(true|false)", re.I)
# On a console, an engine's own output may stand before or after an event.
_EVENT = re.compile(
    r"player (?P<player>[12]) (?:\[(?P<team>.{0,100}?)\] )?(?:(?P<says>says:)"
    r"|(?P<move>returns move)(?: (?P<x>-?[0-9]{1,9}), ?(?P<y>-?[0-9]{1,9}))?"
    r"|returned a bad move|(?:\(.{0,100}\) )?(?P<wins>wins))",
    re.IGNORECASE,
)


@dataclass
class _Thread:
    """One of the shell's threads, and the game that it is playing."""

    game: Game
    records: list[Record] = field(default_factory=list)
    wins: list[tuple[int, Record]] = field(default_factory=list)  # with the lines that claim them
    moves: list[tuple[int, str]] = field(default_factory=list)  # with their lines
    teams: dict[int, str] = field(default_factory=dict)
    last_event: str = ""

    def start_game(self, number: int, board: re.Match[str]) -> None:
        if self.moves:
            self.end_game(number)
        height, width, k = map(int, board.groups()[:3])
        with located(f"line {number}"):
            self.game = Game(width, height, k, gravity=board[4].lower() == "true")
        self.last_event = ""

    def hear(self, number: int, event: re.Match[str]) -> None:
        is_repeat = event[0] == self.last_event  # ALL.log has every event twice
        self.last_event = event[0]
        if is_repeat or event["says"]:
            return
        if event["move"] and not event["x"]:
            raise InputError(f"line {number}: cannot read the move")
        seat = int(event["player"]) - 1
        if event["wins"]:
            if not self.moves and self.records and self.records[-1].result == WIN_OF_SEAT[seat]:
                return  # by the forfeit that has just ended the game
            self.end_game(number, WIN_OF_SEAT[seat])
            self.wins.append((number, self.records[-1]))
            return
        if len(self.moves) == self.game.area:  # a draw, which only ALL.log announces
            self.end_game(number)
        if seat != len(self.moves) % 2:
            raise InputError(f"line {number}: player {seat + 1} moves out of turn")
        self.teams[seat] = event["team"] or f"Player {seat + 1}"
        if event["x"]:
            # With gravity the row is logged before the piece drops.
            row = None if self.game.gravity else int(event["y"])
            with located(f"line {number}"):
                self.moves.append((number, move_at(self.game, int(event["x"]), row)))
        else:
            self.end_game(number, WIN_OF_SEAT[1 - seat])

    def end_game(self, number: int, result: str | None = None) -> None:
        lines = tuple(line for line, _ in self.moves)
        moves = " ".join(move for _, move in self.moves)
        record = Record(self.game, lines[0] if lines else number, moves, move_lines=lines)
        record.result, record.is_forfeit = result, True
        if len(self.teams) == 2:
            record.players = self.teams[0], self.teams[1]
        self.records.append(record)
        self.moves, self.teams = [], {}


def _read(source: Source) -> Iterator[Record]:
    try:
        threads = _threads(source)
        records = [record for thread in threads for record in thread.records]
        records.sort(key=lambda record: record.line)
        for game in dict.fromkeys(record.game for record in records):
            check([record for record in records if record.game == game])
        for number, record in (win for thread in threads for win in thread.wins):
            if record.ending != record.result:
                raise InputError(f"line {number}: the winner has no line in {record.game}")
    except InputError as error:
        if _BOARD.search(source.text):
            raise
        raise InputError(f"{error}; this log does not name its game, so check --game") from None
    for record in records:
        record.result = record.result or record.ending
        yield record


def _threads(source: Source) -> list[_Thread]:
    threads: dict[str, _Thread] = defaultdict(lambda: _Thread(source.game))
    for number, line in numbered_lines(source.text):
        message = " ".join(_COLOR.sub("", line[:1000]).split())
        prefix = _THREAD.match(message)
        thread = threads[prefix[1] if prefix else ""]
        if event := _EVENT.search(message):
            thread.hear(number, event)
        elif board := _BOARD.search(message):
            thread.start_game(number, board)
    for thread in threads.values():
        if thread.moves:
            thread.end_game(number)
    return list(threads.values())


LOG = Format(
    "a Connect-K shell's log",
    starts_like(r"^[^#\t\n]{0,200}player [12]\s.{0,200}(says:|returns move)"),
    _read,
)
