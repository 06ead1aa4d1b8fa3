"""The entry point, and the one place where errors become a line and an exit status."""

import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ck_engine import __version__
from ck_engine.errors import InputError
from tuning.cli import analysis, export, matches, play, positions, reviews, tune

JOBS = {
    "Tuning": tune.COMMANDS,
    "Analyzing matches": matches.COMMANDS,
    "Analyzing weights": analysis.COMMANDS,
    "Analyzing games": (*play.COMMANDS, *reviews.COMMANDS, *positions.COMMANDS),
    "Exporting": export.COMMANDS,
}
_BAD_PATH = (
    FileNotFoundError,
    FileExistsError,
    NotADirectoryError,
    IsADirectoryError,
    PermissionError,
)


class _CommandsByJob(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for job, commands in JOBS.items():
            names = [command.__name__ for command in commands]
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_CommandsByJob,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for commands in JOBS.values():
    for command in commands:
        app.command()(command)


@app.callback(invoke_without_command=True)
def ck(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Learn evaluation weights for Connect-K games by self-play. Start with `ck tune`."""
    if version or context.invoked_subcommand is None:
        print(__version__ if version else context.get_help())
        raise typer.Exit


_COMMAND = typer.main.get_command(app)  # once, since it reads every option of every command


def run(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        return _COMMAND(arguments, prog_name="ck", standalone_mode=False) or 0
    except InputError as error:
        return _fail(str(error), 2)
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(message, 2 if isinstance(error, _BAD_PATH) else 1)
    except MemoryError:
        return _fail("out of memory", 1)


def _fail(message: str, status: int) -> int:
    print(f"error: {' '.join(message.split())}", file=sys.stderr)
    return status


def main() -> None:
    gc.set_threshold(100_000)  # imports make many objects, and almost no garbage
    # Idle BLAS threads would spin on the cores that play games.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("distributed").setLevel(logging.ERROR)
    # Unwinding, rather than dying, ends any outside engines.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) == signal.SIG_DFL:  # nohup must still ignore a hang-up
            signal.signal(ending, _terminate)
    try:
        sys.exit(run())
    except _Terminated as terminated:
        sys.exit(128 + terminated.args[0])
    finally:
        gc.freeze()  # or Python would search all objects for garbage, several times, as it ends


class _Terminated(BaseException):
    """This is no SystemExit, which would be taken for a fault of the user's code that it hits."""


def _terminate(number: int, _: object) -> None:
    raise _Terminated(number)


if __name__ == "__main__":
    main()
