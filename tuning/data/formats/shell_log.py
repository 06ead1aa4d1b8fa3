"""The Connect-K shell's logs. Only those of its tournaments name each game's board and K."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ck_engine import Game, InputError, Position
from ck_engine.errors import located
from tuning.data.formats.base import Format, Source, numbered_lines, starts_like
from tuning.data.formats.stones import Stone, play
from tuning.data.record import WIN_OF_SEAT, Record, result_of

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

    position: Position
    first_line: int = 0  # of that game, once it has begun
    teams: dict[int, str] = field(default_factory=dict)
    last_event: str = ""
    records: list[Record] = field(default_factory=list)

    def hear(self, number: int, event: re.Match[str]) -> None:
        is_repeat = event[0] == self.last_event  # ALL.log has every event twice
        self.last_event = event[0]
        if is_repeat or event["says"]:
            return
        if event["move"] and not event["x"]:
            raise InputError(f"line {number}: cannot read the move")
        game, seat = self.position.game, int(event["player"]) - 1
        if event["wins"]:
            # After a forfeit the game has ended already.
            if self.first_line and self.position.winner != seat:
                raise InputError(f"line {number}: the winner has no line in {game}")
            self.end_game(game)
            return
        if self.position.count == game.area:  # a draw, which only ALL.log announces
            self.end_game(game)
        if seat != self.position.turn:
            raise InputError(f"line {number}: player {seat + 1} moves out of turn")
        self.first_line = self.first_line or number
        self.teams[seat] = event["team"] or f"Player {seat + 1}"
        if event["x"]:
            # With gravity the row is logged before the piece drops.
            row = 0 if game.gravity else int(event["y"])
            self.position = play(self.position, Stone(number, int(event["x"]), row))
        else:
            self.end_game(game, forfeit_result=WIN_OF_SEAT[1 - seat])

    def end_game(self, next_game: Game, forfeit_result: str | None = None) -> None:
        if self.first_line:
            end = self.position
            record = Record(end.game, self.first_line, end.moves, is_recorded=True)
            record.result, record.is_forfeit = forfeit_result or result_of(end), True
            if len(self.teams) == 2:
                record.players = self.teams[0], self.teams[1]
            self.records.append(record)
        self.position, self.first_line, self.teams = Position(next_game), 0, {}


def _read(source: Source) -> Iterator[Record]:
    try:
        records = [record for thread in _threads(source) for record in thread.records]
    except InputError as error:
        hint = "" if _BOARD.search(source.text) else "; this log names no game, so check --game"
        raise InputError(f"{error}{hint}") from None
    return iter(sorted(records, key=lambda record: record.line))


def _threads(source: Source) -> list[_Thread]:
    threads: dict[str, _Thread] = defaultdict(lambda: _Thread(Position(source.game)))
    for number, line in numbered_lines(source.text):
        message = " ".join(_COLOR.sub("", line[:1000]).split())
        prefix = _THREAD.match(message)
        thread = threads[prefix[1] if prefix else ""]
        if event := _EVENT.search(message):
            thread.hear(number, event)
        elif board := _BOARD.search(message):
            height, width, k = map(int, board.groups()[:3])
            with located(f"line {number}"):
                thread.end_game(Game(width, height, k, gravity=board[4].lower() == "true"))
    for thread in threads.values():
        thread.end_game(source.game)
    return list(threads.values())


LOG = Format(starts_like(r"^[^#\t\n]{0,200}player [12]\s.{0,200}(says:|returns move)"), _read)
