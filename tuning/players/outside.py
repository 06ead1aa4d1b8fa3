"""Outside engines as players: `PROTOCOL:COMMAND[@key=value,...]`."""

import os
import re
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from ck_engine import Game, InputError, Limit, Position
from ck_engine.errors import located, quoted
from ck_engine.players import Mover, Reply
from tuning.players.clock import Allowance, TimeControl
from tuning.players.commands import (
    from_own_folder,
    is_system_program,
    main_word,
    short_name,
    split_command,
)
from tuning.players.drivers import DRIVERS, Driver
from tuning.players.engines import Engines
from tuning.players.options import (
    Pairs,
    parse_options,
    parse_times,
    split_off_options,
    time_control,
    working_folder,
)
from tuning.players.process import Process
from tuning.players.referee import TIME, ForfeitError, Seat
from tuning.players.rival import Rival
from tuning.players.spy import sitecustomize as spy
from tuning.players.watchdog import Watchdog

FORM = re.compile(rf"\s*({'|'.join(DRIVERS)})\s*:(.*)", re.IGNORECASE | re.DOTALL)
# An engine that takes longer than this to begin another game is replaced.
_RESTART_SECONDS = 3.0
_EDITION = uuid.uuid4().hex  # an engine may be edited between two commands


@dataclass(frozen=True)
class OutsidePlayer(Rival):
    """A program that speaks a protocol."""

    protocol: str
    text: str  # the command as it was typed
    words: tuple[str, ...]
    settings: Pairs  # the options that were given, in one spelling, but for `time`
    control: TimeControl
    folder: str | None
    options: Pairs
    values: Pairs = ()
    variables: Pairs = ()  # of its environment, besides the values
    is_program = True

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        with closing(Engines()) as engines, closing(EngineSeat(self, engines, seed)) as seat:
            yield seat

    def with_values(self, values: Mapping[str, object]) -> "OutsidePlayer":
        """The same engine, given each value in place of `{name}` and as CK_PARAM_NAME."""
        return replace(
            self, values=tuple((name, as_argument(value)) for name, value in values.items())
        )

    @property
    def placeholders(self) -> list[str]:
        """The names in braces in its command and options."""
        texts = [*self.words[1:], *(value for _, value in self.options)]
        found = (name for text in texts for name in re.findall(r"\{(\w[\w.\[\]-]*)\}", text))
        return list(dict.fromkeys(found))

    @property
    def description(self) -> str:
        """Everything that defines it, as text that is equal for equal players."""
        details = [f"{key}={value}" for key, value in self.settings]
        details += [f"{{{name}}}={value}" for name, value in sorted(self.values)]
        return f"{self.protocol}:{self.text} ({', '.join([str(self.limit), *details])})"

    @property
    def files(self) -> list[Path]:
        """The existing files that its command names. The engine's own comes first."""
        command = DRIVERS[self.protocol].command(self.words, self.folder)
        words = [main_word(self.words), *command, *(word.partition("=")[2] for word in self.words)]
        words += [self._fill(text) for text in (*self.words, *dict(self.options).values())]
        paths = (os.path.join(self.folder or "", word) for word in words)
        return [Path(path) for path in paths if os.path.isfile(path)]

    @property
    def home(self) -> Path:
        own = (path.parent for path in self.files[:1] if not is_system_program(path))
        return next(own, Path(self.folder or "")).absolute()

    @property
    def edition(self) -> str:
        return f"{_EDITION} {self.folder} {self.text}"

    def launch(self, watchdog: Watchdog) -> Driver:
        driver = DRIVERS[self.protocol]
        words = [self.words[0], *map(self._fill, self.words[1:])]
        options = {name: self._fill(value) for name, value in self.options}
        variables = {variable_for(name): value for name, value in (*self.values, *options.items())}
        variables |= self.variables
        command, folder = driver.command(words, self.folder), self.folder
        if driver.runs_in_own_folder and "dir" not in dict(self.settings):
            command, folder = from_own_folder(command, folder)
        running = driver(Process(command, folder, variables, watchdog), self.control, options)
        if "newline" in dict(self.settings):
            running.line_end = "\n"
        return running

    @property
    def advice(self) -> str:
        if DRIVERS[self.protocol].line_end == "\n" or "newline" in dict(self.settings):
            return ""
        return "; lines end in CR LF in its protocol, so if it expects LF, add @newline=lf"

    def files_read(self, game: Game) -> list[Path]:
        """Those that it names, and those that any Python in it opens during one move."""
        named = [path.absolute() for path in self.files if not is_system_program(path)]
        if any(Path(word).stem == "java" for word in self.words):  # its classes are not named
            for word in (".", *self.words):
                named += Path(self.folder or "", word).absolute().rglob("*.class")
        dates = {path: path.stat().st_mtime_ns for path in named}
        with tempfile.TemporaryDirectory() as scratch:
            (listing := Path(scratch, "files")).touch()
            folders = filter(None, [os.path.dirname(spy.__file__), os.getenv("PYTHONPATH")])
            variables = ("PYTHONPATH", os.pathsep.join(folders)), (spy.LIST_VARIABLE, str(listing))
            with suppress(ForfeitError), replace(self, variables=variables).start(game, 0) as mover:
                mover(Position(game), None, threading.Event())
            lines = os.fsdecode(listing.read_bytes()).splitlines()
        read, written = ({Path(line[1:]) for line in lines if line[0] == flag} for flag in "10")
        kept = {path for path in named if path.exists() and path.stat().st_mtime_ns == dates[path]}
        return sorted((kept | read) - written)

    def _definition(self) -> object:
        """Of a path, only the last name counts, so that a project can be moved."""
        words = [re.sub(r"[^=]*[/\\]", "", word) for word in self.words]
        times = [float(value or 0) for value in astuple(self.control)]
        return self.protocol, words, sorted(self.options), sorted(self.values), times

    def _fill(self, text: str) -> str:
        values = dict(self.values)
        return re.sub(r"\{([^{}]+)\}", lambda found: values.get(found[1], found[0]), text)


class EngineSeat(Seat):
    """An engine's place in one game, and the process that fills it just now."""

    def __init__(self, player: OutsidePlayer, engines: Engines, seed: int) -> None:
        super().__init__(player.control)
        self._player = replace(player, name="")  # so that equal players share their processes
        self._engines, self._seed = engines, seed
        self._driver: Driver | None = None

    def prepare(self, position: Position, stop: threading.Event) -> float:
        startup = self.control.startup
        if self._driver and self._driver.lasts == "move":
            self.close()
        if self._driver and self._driver.can_follow(position):
            return 0.0
        self._driver = self._driver or self._engines.take(self._player)
        if self._driver:
            with suppress(ForfeitError):
                self._new_game(self._driver, position.game, min(startup, _RESTART_SECONDS), stop)
                return 0.0
            self._engines.single_use.add(self._player)
            self.dismiss()
        self._driver = self._player.launch(self._engines.watchdog)
        if not self._driver.greets:
            return startup
        self._new_game(self._driver, position.game, startup, stop)
        return 0.0

    def ask(
        self, position: Position, allowance: Allowance, deadline: float, stop: threading.Event
    ) -> Reply:
        driver = self._driver
        assert driver
        reply = driver.process.run(lambda: driver.ask(position, allowance), deadline, stop)
        return reply._replace(is_fallback=driver.process.catch_up())

    def dismiss(self) -> str:
        driver, self._driver = self._driver, None
        return driver.process.close(quotes_output=driver.owns_output) if driver else ""

    def close(self) -> None:
        driver, self._driver = self._driver, None
        if driver:
            self._engines.put_back(self._player, driver)

    def _new_game(self, driver: Driver, game: Game, seconds: float, stop: threading.Event) -> None:
        deadline = time.monotonic() + seconds
        try:
            driver.process.run(lambda: driver.new_game(game, self._seed), deadline, stop)
        except TimeoutError:
            raise ForfeitError(TIME, f"did not start within {seconds:g} s") from None


def outside_player(
    text: str, game: Game | None, limit: Limit, folder: Path | None = None
) -> OutsidePlayer:
    """Read a string that fits FORM. It runs in `folder`, from which its `dir` counts too."""
    found = FORM.fullmatch(text)
    assert found
    protocol, driver = found[1].lower(), DRIVERS[found[1].lower()]
    with located(f"player {quoted(text)}"):
        if game and not driver.plays(game):
            raise InputError(f"the {protocol} protocol cannot play {game}")
        command, typed = split_off_options(found[2].strip())
        given, options = parse_options(typed)
        times = parse_times(given)
        control = time_control(driver.usual_control, times, limit)
        place = working_folder(folder, given.get("dir"))
        words = split_command(command, place)
        bare = [re.sub(r"(?i)@(depth|nodes)=.*", "", word) for word in words]
        if main_word(bare) not in words:
            raise InputError(
                "an outside engine takes only a time, like @time=100ms; set its depth or nodes in "
                "its own command"
            )
        driver.command(words, place)  # refuses what cannot be started
    settings = given | {key: f"{seconds:g}" for key, seconds in times.items()}
    settings |= {f"option.{name}": value for name, value in options}
    settings.pop("time", None)
    return OutsidePlayer(
        name=given.get("name") or short_name(words),
        limit=Limit(time=control.time),
        protocol=protocol,
        text=command,
        words=tuple(words),
        settings=tuple(sorted(settings.items())),
        control=control,
        folder=place,
        options=options,
    )


def as_argument(value: object) -> str:
    """Booleans are spelled as in a study file."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def variable_for(name: str) -> str:
    return "CK_PARAM_" + re.sub(r"\W+", "_", name).strip("_").upper()
