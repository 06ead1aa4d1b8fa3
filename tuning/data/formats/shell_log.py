"""The Connect-K shell's logs. They name neither the board nor K, so the game has to be given."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from ck_engine import Game, InputError
from ck_engine.errors import located
from tuning.data.formats.base import Format, move_at, numbered_lines, starts_like
from tuning.data.listed import WIN_OF_SEAT, Listed
from tuning.data.replay import check

_THREAD = re.compile(r"[0-9]\S* \S+ \[([^\]]*)\]")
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
    records: list[Listed] = field(default_factory=list)
    wins: list[tuple[int, Listed]] = field(default_factory=list)  # with the lines that claim them
    moves: list[tuple[int, str]] = field(default_factory=list)  # with their lines
    teams: dict[int, str] = field(default_factory=dict)
    last_event: str = ""

    def hear(self, number: int, event: re.Match[str]) -> None:
        is_repeat = event[0] == self.last_event  # ALL.log has every event twice
        self.last_event = event[0]
        if is_repeat or event["says"]:
            return
        if event["move"] and not event["x"]:
            raise InputError(f"line {number}: cannot read the move")
        seat = int(event["player"]) - 1
        if event["wins"]:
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
        listed = Listed(self.game, lines[0] if lines else number, moves, move_lines=lines)
        listed.result = result
        if len(self.teams) == 2:
            listed.players = self.teams[0], self.teams[1]
        self.records.append(listed)
        self.moves, self.teams = [], {}


def _read(text: str, game: Game) -> Iterator[Listed]:
    try:
        threads = _threads(text, game)
        records = sorted((it for one in threads for it in one.records), key=lambda it: it.line)
        check(records)
        for number, listed in (win for thread in threads for win in thread.wins):
            if listed.ending != listed.result:
                raise InputError(f"line {number}: the winner has no line in {game}")
    except InputError as error:
        raise InputError(f"{error}; a log does not name its game, so check --game") from None
    for listed in records:
        listed.result = listed.result or listed.ending
        yield listed


def _threads(text: str, game: Game) -> list[_Thread]:
    threads: dict[str, _Thread] = defaultdict(lambda: _Thread(game))
    for number, line in numbered_lines(text):
        message = " ".join(line[:1000].split())
        prefix = _THREAD.match(message)
        thread = threads[prefix[1] if prefix else ""]
        if event := _EVENT.search(message):
            thread.hear(number, event)
    for thread in threads.values():
        if thread.moves:
            thread.end_game(number)
    return list(threads.values())


LOG = Format(
    "a Connect-K shell's log",
    starts_like(r"^[^#\t\n]{0,200}player [12]\s.{0,200}(says:|returns move)"),
    _read,
)
