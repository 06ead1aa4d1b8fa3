"""A game at the terminal: the board, the prompt and its commands."""

import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

from rich.console import Console

from ck_engine import InputError, Limit, Move, Position
from ck_engine.background import wait
from ck_engine.game import PIECE_LETTERS, PIECE_OF_SEAT, as_text, describe_result
from ck_engine.players import Mover, Player, SearchPlayer
from ck_engine.text import parse_count, parse_seconds
from tuning.arena.safe_moves import safe_opening
from tuning.cli.options import DEFAULT_PLAYER
from tuning.players.parsing import make_player
from tuning.players.referee import ForfeitError

LEVELS = 10
_USUAL_LIMIT = Limit(time=1.0)
_HELP = """\
  a move     a column like 4 (4g drops a neutral piece), or without gravity a square like h8
  undo [N]   retract N single moves; without N, back to a human's turn
  redo [N]   replay retracted moves
  go         let the computer move, after a retraction has paused it
  hint       suggest a move
  level N    set the computer's strength, from 1 to 10
  time T     or let it think for a time, like 2 or 500ms
  quit       stop, and print the moves
Ctrl-C while the computer thinks makes it move now."""


def level_limit(level: int) -> Limit:
    if not 1 <= level <= LEVELS:
        raise InputError(f"a level is from 1 to {LEVELS}, not {level}")
    return Limit(depth=level)


class TerminalGame:
    """`seats` has a player string for each computer, and None for each human."""

    def __init__(
        self, position: Position, seats: list[str | None], limit: Limit | None, seed: int
    ) -> None:
        self.position, self._seats, self._seed = position, seats, seed
        self._retracted: list[Position] = []
        self._paused = self._pause_next = False
        self._session = ExitStack()
        console = Console()  # old Windows consoles would show the color codes as text
        self._color = console.is_terminal and not (console.no_color or console.legacy_windows)
        self._set_limit(limit)

    def play(self, opening: int) -> None:
        self.position = safe_opening(self.position, opening, random.Random(self._seed))
        if None in self._seats:
            print("Type a move, or help.")
        try:
            with self._session:
                self._show()
                while self._turn():
                    pass
        finally:
            start = self.position.history[0]
            board = f" --board {start.board}" if start.count else ""
            print(f"\nMoves: {self.position.moves}")
            if self.position.players == 2:
                command = "review" if self.position.moves else "analyze"
                print(f'ck {command} --game {start.game}{board} --moves "{self.position.moves}"')

    def _turn(self) -> bool:
        """Returns False when the session is over."""
        position = self.position
        if position.is_over and None not in self._seats:
            return False
        if self._players[position.turn] and not (position.is_over or self._paused):
            return self._computer_moves()
        if position.is_over:
            prompt = "undo or quit"
        elif self._seats[position.turn]:
            prompt = "go, undo or redo"
        else:
            prompt = f"{self._letter()} to move"
        try:
            line = input(f"{prompt}> ")
            if not sys.stdin.isatty():
                print(line)
            return self._obey(*line.lstrip("\N{BYTE ORDER MARK}").lower().split(maxsplit=1))
        except InputError as error:
            print(error)
        except UnicodeError:
            print("that is not readable text")
        except EOFError:
            return False
        return True

    def _obey(self, command: str = "", argument: str = "") -> bool:
        match command:
            case "quit" | "exit" | "q":
                return False
            case "undo" | "redo":
                self._step(command == "undo", parse_count(argument, "N") if argument else None)
            case "go":
                self._paused = False
            case "hint" | "suggest":
                self._hint()
            case "level":
                self._set_limit(level_limit(parse_count(argument, "a level")))
            case "time":
                self._set_limit(Limit(time=parse_seconds(argument)))
            case "help" | "?":
                print(_HELP)
            case move if move:
                self._advance(self.position.play(f"{move} {argument}"))
        return True

    def _set_limit(self, limit: Limit | None) -> None:
        self._limit = limit or _USUAL_LIMIT
        self._players = [self._player(name, limit) if name else None for name in self._seats]
        self._session.close()
        self._movers: dict[int, Mover] = {}

    def _player(self, name: str, limit: Limit | None) -> Player:
        player = make_player(name, self.position.game, limit or Limit())
        if isinstance(player, SearchPlayer):
            return replace(
                player,
                limit=player.limit or _USUAL_LIMIT,
                switches=replace(player.switches, vary=True),
            )
        return player

    def _computer_moves(self) -> bool:
        seat, player = self.position.turn, self._players[self.position.turn]
        assert player
        if seat not in self._movers:
            self._movers[seat] = self._session.enter_context(
                player.start(self.position.game, self._seed)
            )
        started = time.perf_counter()
        try:
            move = self._think(self._movers[seat], can_hurry=not player.is_program)
        except ForfeitError as error:
            print(f"{player.name} forfeits: it {error}")
            return False
        print(
            f"{self._letter()}: {player} plays {move} after {time.perf_counter() - started:.1f} s"
        )
        self._advance(self.position.play(move))
        return True

    def _think(self, mover: Mover, can_hurry: bool = True) -> Move:
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            thinking = thread.submit(mover, self.position, None, stop)
            try:
                wait([thinking])
            except KeyboardInterrupt:
                stop.set()
                if not can_hurry:
                    raise
                print()
                if None not in self._seats:  # with no human's prompt to come, pause for commands
                    self._pause_next = True
            return thinking.result().move

    def _hint(self) -> None:
        if self.position.players > 2:
            raise InputError("the engine plays only games of two players")
        game = self.position.game
        with make_player(DEFAULT_PLAYER, game, self._limit).start(game, self._seed) as mover:
            print(f"Try {self._think(mover)}")

    def _advance(self, after: Position) -> None:
        self._retracted = self._retracted[:-1] if self._retracted[-1:] == [after] else []
        self.position, self._paused, self._pause_next = after, self._pause_next, False
        self._show()

    def _step(self, back: bool, count: int | None) -> None:
        line = self.position.history + self._retracted[::-1]
        here = len(line) - len(self._retracted) - 1
        ahead = list(reversed(range(here))) if back else list(range(here + 1, len(line)))
        if not ahead or count == 0:
            raise InputError(f"there is nothing to {'undo' if back else 'redo'}")
        if count:
            place = ahead[:count][-1]
        elif None in self._seats:
            humans = (place for place in ahead if self._seats[line[place].turn] is None)
            place = next(humans, ahead[-1])
        else:
            place = ahead[0]
        self.position, self._retracted, self._paused = line[place], line[:place:-1], True
        self._show()

    def _letter(self) -> str:
        return PIECE_LETTERS[PIECE_OF_SEAT[self.position.turn]]

    def _show(self) -> None:
        print(f"\n{as_text(self.position, self._color)}")
        if self.position.is_over:
            print(describe_result(self.position))
