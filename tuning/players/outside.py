"""Outside engines as players: `PROTOCOL:COMMAND[@key=value,...]`."""

import difflib
import hashlib
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

from ck_engine import Game, InputError, Limit, Position
from ck_engine.errors import located, quoted, unknown
from ck_engine.players import Mover, Player
from ck_engine.text import lowercase_keys, parse_seconds
from tuning.players.clock import TimeControl
from tuning.players.commands import from_own_folder, is_data, main_word, short_name, split_command
from tuning.players.drivers import DRIVERS
from tuning.players.engines import Engines, Launch
from tuning.players.program_files import program_files
from tuning.players.referee import ForfeitError

FORM = re.compile(rf"\s*({'|'.join(DRIVERS)})\s*:(.*)", re.IGNORECASE | re.DOTALL)
_TIMES = ("time", "clock", "increment", "margin", "startup")
_KEYS = ("name", "dir", *_TIMES, "option.NAME")
_KEY = rf"\s*(?:name|dir|{'|'.join(_TIMES)}|option\.[^=,]+?)\s*="

Pairs = tuple[tuple[str, str], ...]

# The files that an engine was seen to write, so that a study's candidates need only one trial move.
_logs: dict[object, set[Path]] = {}


@dataclass(frozen=True)
class OutsidePlayer(Player):
    """A program that speaks a protocol."""

    protocol: str
    text: str  # the command as it was typed
    words: tuple[str, ...]
    settings: Pairs  # the options that were given, in one spelling, but for `time`
    control: TimeControl
    folder: str | None
    options: Pairs
    game: Game | None
    values: Pairs = ()

    @contextmanager
    def start(self, game: Game, seed: int) -> Iterator[Mover]:
        with closing(Engines()) as engines, engines.seat(self.launch(), seed) as mover:
            yield mover

    def with_values(self, values: Mapping[str, object]) -> "OutsidePlayer":
        """The same engine, given each value in place of `{name}` and as CK_PARAM_NAME."""
        return replace(self, values=tuple((name, str(value)) for name, value in values.items()))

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
        words = [main_word(self.words), *command, *(it.partition("=")[2] for it in self.words)]
        paths = (os.path.join(self.folder or "", word) for word in words)
        return [Path(path) for path in paths if os.path.isfile(path)]

    def launch(self) -> Launch:
        driver = DRIVERS[self.protocol]
        words = [self.words[0], *map(self._fill, self.words[1:])]
        options = tuple((name, self._fill(value)) for name, value in self.options)
        variables = tuple((variable_for(name), value) for name, value in (*self.values, *options))
        command, folder = driver.command(words, self.folder), self.folder
        if driver.runs_in_own_folder and "dir" not in dict(self.settings):
            command, folder = from_own_folder(command, folder)
        return Launch(driver, command, folder, variables, options, self.control)

    def _definition(self) -> object:
        files = self._program_files()
        contents = [(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in files]
        words = [self._without_folder(word, files) for word in self.words]
        options = sorted((name, self._without_folder(text, files)) for name, text in self.options)
        times = [float(value or 0) for value in astuple(self.control)]
        return self.protocol, words, contents, options, sorted(self.values), times

    def _without_folder(self, word: str, files: list[Path]) -> str:
        """A word in which a path, as in `--weights=/a/b.txt`, is cut to its last name."""
        flag, equals, path = word.rpartition("=")
        if os.path.isabs(path) or Path(os.path.realpath(Path(self.folder or "", path))) in files:
            path = os.path.basename(os.path.normpath(path))
        return flag + equals + path

    def _program_files(self) -> list[Path]:
        """The files that it is made of. A trial move tells its data files from its logs."""
        words = [*map(self._fill, self.words), *(self._fill(text) for _, text in self.options)]
        files = program_files(words, self.folder, logs=())
        if not any(map(is_data, files)):
            return files
        key = self.protocol, self.words, self.options, tuple(files)
        if key in _logs:
            return program_files(words, self.folder, _logs[key])
        before = {path: _last_change(path) for path in files}
        has_moved = self._try_a_move()
        after = program_files(words, self.folder, logs=())
        logs = {path for path in after if before.get(path) != _last_change(path)}
        if has_moved:
            _logs[key] = logs
        return program_files(words, self.folder, logs)

    def _try_a_move(self) -> bool:
        game = Game.parse(self.game or DRIVERS[self.protocol].usual_game or "connect4")
        with suppress(ForfeitError), self.start(game, seed=0) as mover:
            mover(Position(game), None, threading.Event())
            return True
        return False

    def _fill(self, text: str) -> str:
        values = dict(self.values)
        return re.sub(r"\{([^{}]+)\}", lambda found: values.get(found[1], found[0]), text)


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
        command, typed = _split_off_options(found[2].strip())
        given, options = _parse_options(typed)
        times = {key: _seconds(key, given[key]) for key in _TIMES if key in given}
        control = _control(driver.usual_control, times, limit)
        place = _folder(folder, given.get("dir"))
        words = split_command(command, place)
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
        game=game,
    )


def _last_change(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


def _split_off_options(text: str) -> tuple[str, str]:
    """The command, and what follows the last @ that begins options of ours."""
    for at in reversed([found.start() for found in re.finditer("@", text)]):
        command, options = text[:at].rstrip(), text[at + 1 :]
        if _splits(text) and not _splits(command):  # the @ stands within quotes
            continue
        if re.match(_KEY, options, re.IGNORECASE):
            # In `ck-engine --player tuned@time=1` the option is the command's own.
            keys = {key.lower() for key in re.findall(rf"(?i)(?:^|,)({_KEY})", options)}
            if keys == {"time="} and re.search(r"--player[= ][^ @]*$", command):
                break
            return command, options
        key = re.match(r"\s*([a-z]+)\s*=", options.lower())
        if key and difflib.get_close_matches(key[1], _KEYS, cutoff=0.75):
            raise unknown("key", key[1], _KEYS)
    return text, ""


def _splits(command: str) -> bool:
    try:
        split_command(command, None)
    except InputError:
        return False
    return True


def _parse_options(text: str) -> tuple[dict[str, str], Pairs]:
    """Our own settings by key, and the engine's `option.NAME` values, whose names keep case."""
    if not text.isprintable():
        raise InputError("options must be printable text on one line")
    # A comma ends a value only where another key follows it.
    items = re.split(r",(?=[^,=]+=)", text.rstrip(", ")) if text else []
    pairs = [(key.strip(), value.strip()) for key, _, value in (it.partition("=") for it in items)]
    given = lowercase_keys(pairs)
    options = []
    for key, value in pairs:
        prefix, _, name = key.partition(".")
        if prefix.lower() == "option" and name:
            options.append((name, value))
            del given[key.lower()]
        elif key.lower() not in _KEYS:
            raise unknown("key", key, _KEYS)
    return given, tuple(options)


def _seconds(key: str, text: str) -> float:
    if key in ("increment", "margin") and re.fullmatch(r"0+\.?0*\s*(ms|s)?", text.lower()):
        return 0.0
    with located(key):
        return parse_seconds(text)


def _control(usual: TimeControl, times: dict[str, float], limit: Limit) -> TimeControl:
    control = usual.with_time(times.get("time") or limit.time or usual.time)
    if "margin" in times:
        control = replace(control, startup=usual.startup)
    changes: dict[str, Any] = times
    control = replace(control, **changes)
    if control.increment and control.clock is None:
        raise InputError("an increment needs a clock, like clock=60,increment=1")
    return control


def _folder(base: Path | None, given: str | None) -> str | None:
    if base is None and given is None:
        return None
    folder = os.path.abspath(os.path.join(base or "", os.path.expanduser(given or "")))
    if not os.path.isdir(folder):
        raise InputError(f"dir: {quoted(given or folder)} is not a folder")
    return folder


def variable_for(name: str) -> str:
    return "CK_PARAM_" + re.sub(r"\W+", "_", name).strip("_").upper()
