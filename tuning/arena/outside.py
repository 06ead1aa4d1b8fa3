"""Outside engines as players, with this toolkit as their controller."""

import os
import re
import shlex
import shutil
import sysconfig
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ck_engine import Game, InputError, Limit, Move, Position
from ck_engine.errors import located, quoted
from ck_engine.players import Mover, Player, Reply
from ck_engine.protocols import connectk, two_connect_two
from ck_engine.text import parse_seconds
from tuning.arena.process import Process

FORM = re.compile(r"\s*(connectk|2c2)\s*:(.*)", re.IGNORECASE | re.DOTALL)
_OPTIONS = re.compile(r"(.*)@((?:\s*(?:time|clock)\s*=[^,@'\"]*,?)+)", re.IGNORECASE | re.DOTALL)
_CONNECTK_SECONDS = 5.0
# The controller's own delay in passing a request on and noticing the reply.
_GRACE_SECONDS = 0.05
_EXIT_SECONDS = 0.2


@dataclass(frozen=True)
class OutsidePlayer(Player):
    """A program that speaks a protocol, with `limit.time` a move and `clock` a game."""

    protocol: str
    command: tuple[str, ...]
    clock: float | None

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        controller = _Controller(self)
        try:
            yield controller.move
        finally:
            controller.dismiss()


def outside_player(text: str, game: Game, limit: Limit) -> OutsidePlayer:
    """Read `connectk:COMMAND` or `2c2:COMMAND`, optionally followed by `@time=...,clock=...`."""
    found = FORM.fullmatch(text)
    assert found
    protocol, command, times = found[1].lower(), found[2].strip(), {}
    with located(f"player {quoted(text)}"):
        options = _OPTIONS.fullmatch(command)
        # In `ck-engine --player tuned@time=1` the option is the command's own.
        if options and not re.search(r"--player[= ][^ @]*$", options[1]):
            command = options[1]
            pairs = (option.lower().partition("=") for option in options[2].split(",") if option)
            times = {key.strip(): parse_seconds(value) for key, _, value in pairs}
        if game.neutral != (protocol == "2c2"):
            raise InputError(f"the {protocol} protocol cannot play {game}")
        words = _split(command)
    per_move = two_connect_two.MOVE_SECONDS if game.neutral else _CONNECTK_SECONDS
    clock = times.get("clock", two_connect_two.GAME_SECONDS if game.neutral else None)
    move_limit = Limit(time=times.get("time") or limit.time or per_move)
    return OutsidePlayer(f"{protocol}:{command}", move_limit, protocol, words, clock)


def _split(command: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"cannot split the command into words: {error}") from None
    if not words or "\0" in command:
        raise InputError("the command is missing")
    if os.path.isfile(command):  # an unquoted path with spaces
        words = [command]
    # ck-engine stands beside ck, even when that folder is not on the PATH.
    folders = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    program = shutil.which(os.path.expanduser(words[0]), path=folders)
    if program is None:
        raise InputError(f"{quoted(words[0])} is not a program that can be started")
    return program, *words[1:]


class _Controller:
    def __init__(self, player: OutsidePlayer) -> None:
        self._player = player
        self._clock = player.clock or float("inf")
        self._process: Process | None = None

    def move(self, position: Position, seconds: float | None, stop: threading.Event) -> Reply:
        per_move = self._player.limit.time or _CONNECTK_SECONDS
        allowed, started = max(min(per_move, self._clock), 0), time.monotonic()
        one_shot = self._player.protocol == "2c2"
        process = self._process = self._process or Process(self._player.command)
        if one_shot:
            process.send(two_connect_two.format_request(position), last=True)
        else:
            process.send(connectk.format_request(position, allowed))
        parse_reply = (two_connect_two if one_shot else connectk).parse_reply
        move: Move | None = None
        try:
            while move is None:
                move = parse_reply(
                    process.read_line(started + allowed + _GRACE_SECONDS, stop), position
                )
            position.square_of(move)
        except TimeoutError:
            late = (
                f"its move limit of {per_move:g} s"
                if allowed == per_move
                else f"its game limit of {self._player.clock:g} s"
            )
            raise process.forfeit(f"did not move within {late}") from None
        except InputError as error:
            raise process.forfeit(f"made an illegal move ({error})") from None
        self._clock -= time.monotonic() - started
        if one_shot:
            self.dismiss()
        return Reply(move)

    def dismiss(self) -> None:
        if self._process:
            self._process.send(connectk.END, last=True)
            self._process.close(_EXIT_SECONDS)
            self._process = None
