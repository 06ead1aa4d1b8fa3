"""The `ck-engine` command. It uses argparse because the engine depends only on NumPy and Numba."""

import argparse
import gc
import os
import sys
import time
from contextlib import redirect_stderr
from typing import NoReturn

from ck_engine import __version__
from ck_engine.errors import InputError
from ck_engine.text import parse_seconds

DEFAULT_PLAYER = "champion"
# Where the system does not tell a process's age: a guess at the time spent waiting to run.
_LAUNCH_SECONDS = 0.25


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="ck-engine", description="Play in a tournament, over standard input and output."
    )
    parser.add_argument(
        "--protocol", required=True, type=str.lower, choices=["connectk", "2c2", "gomocup"]
    )
    parser.add_argument(
        "--player",
        action="append",
        help="a built-in, weights file or run folder, like tuned or weights.json@depth=8; "
        f"repeat it to give weights for other rules (default: {DEFAULT_PLAYER})",
    )
    parser.add_argument("--seed", type=int, default=0, help="for random and vary=on")
    parser.add_argument(
        "--move-time", default="3min", help="the 2c2 controller's limit per move (default: 3min)"
    )
    parser.add_argument("--game-time", default="20min", help="its limit per game (default: 20min)")
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def _age() -> float:
    """The wall time since this process was launched, which is what controllers count."""
    if sys.platform != "linux" or not os.path.exists("/proc/self/stat"):
        return time.process_time() + _LAUNCH_SECONDS
    with open("/proc/self/stat", "rb") as file:
        start_ticks = int(file.read().rpartition(b")")[2].split()[19])  # field 22 in proc(5)
    return time.clock_gettime(time.CLOCK_BOOTTIME) - start_ticks / os.sysconf("SC_CLK_TCK")


def _serve(arguments: list[str] | None) -> int:
    started = time.monotonic() - _age()
    options = _parser().parse_args(arguments)
    clocks = parse_seconds(options.move_time), parse_seconds(options.game_time)

    # Numba imports SciPy if it can, which the engine never needs and which slows its start.
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    from ck_engine.players.parsing import parse_spec
    from ck_engine.protocols import connectk, gomocup, two_connect_two
    from ck_engine.protocols.timed_player import TimedPlayer

    specs = [parse_spec(text) for text in options.player or [DEFAULT_PLAYER]]
    with (
        open(0, encoding="utf-8-sig", errors="replace", closefd=False) as source,
        open(1, "w", encoding="utf-8", errors="replace", newline="", closefd=False) as sink,
        redirect_stderr(gomocup.Messages(sink) if options.protocol == "gomocup" else sys.stderr),
    ):
        # The Connect-K shell logs standard output, and never reads standard error.
        log = sink if options.protocol == "connectk" else None
        player = TimedPlayer(specs, options.seed, started, log)
        if options.protocol == "2c2":
            return two_connect_two.serve(player, source, sink, *clocks)
        return (connectk if options.protocol == "connectk" else gomocup).serve(player, source, sink)


def main(arguments: list[str] | None = None) -> NoReturn:
    gc.set_threshold(100_000)  # collecting while Numba loads costs a fifth of the start-up
    try:
        status = _serve(arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        status = 2
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 1
    # Controllers wait for the exit, and a normal one would wait for a kernel that is still loading.
    os._exit(status)


if __name__ == "__main__":
    main()
