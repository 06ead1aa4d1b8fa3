"""A heuristic's own files with the tuned values in place, or its tables for an entry.

The values keep all their digits, so that the files play exactly as the measured player did.
"""

import inspect
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ck_engine import Game, InputError, Limit
from tuning.analysis.source import SourceLike, run_of
from tuning.arena.screening import screen
from tuning.export import Venue
from tuning.export.entry import Exported
from tuning.heuristics.compiling import Inexact
from tuning.heuristics.literals import Sources
from tuning.ownership import write_files
from tuning.players import HEURISTIC_FORM, HeuristicPlayer, game_for, make_player
from tuning.players.compiled import weights_of_heuristic
from tuning.players.heuristic import with_options
from tuning.players.user_code import definition_of
from tuning.study.own_engine import describe
from tuning.study.ranges import within
from tuning.study.run import Run
from tuning.study.trial import check_players


def run_among(sources: Sequence[SourceLike]) -> Run | None:
    """The run of a heuristic, if that is what the sources are."""
    return _run(sources[0]) if len(sources) == 1 else None


def export(run: Run, out: Path, force: bool) -> Exported:
    """`out` is a folder, or else a name for the only file that has tuned values."""
    files = _rewritten(_checked_player(run))
    root = Path(os.path.commonpath([file.parent for file in files]))
    is_file = out.suffix.lower() == ".py"
    if is_file and len(files) > 1:
        names = " and ".join(file.name for file in files)
        raise InputError(f"{out}: the tuned numbers are in {names}, so give a folder as --out")
    targets = {file: out if is_file else out / file.relative_to(root) for file in files}
    for file, target in targets.items():
        if target.exists() and target.samefile(file) and not force:
            raise InputError(
                f"{target} is the heuristic's own file; write elsewhere, or give --force"
            )
    write_files({targets[file]: content for file, content in files.items()}, force)
    when = "still" if run.journal.is_unchanged else "now"
    note = f"Its numbers are {when} {describe(run.parameters or {})}. {run.verdict}"
    return Exported(out, (), note=note)


def as_weights(
    source: SourceLike, games: Sequence[Game | str], venue: Venue | None
) -> list[SourceLike]:
    """A heuristic's tables on each board of an entry. Any other source stays as it is.

    Without `games`, the boards are the heuristic's own, or else the venue's first.
    """
    run = _run(source)
    if not is_heuristic(source):
        return [source]
    own = list(run.study.game) if run else [str(game_for(None, source))]
    if venue:
        own = [game for game in own if game in venue.games] or [venue.games[0]]
    found: list[SourceLike] = []
    for game in dict.fromkeys(map(Game.parse, games or own)):
        player = _checked_player(run) if run else make_player(source, game, Limit())
        assert isinstance(player, HeuristicPlayer)
        screen(player, game)
        try:
            weights = weights_of_heuristic(player, game)
        except Inexact as error:
            raise InputError(
                f"{player.name} cannot be an entry for {game}, since {error}"
            ) from None
        is_measured = run and str(game) in run.study.game
        about = run.source if run and is_measured else {}
        found.append(weights.with_source(about | {"heuristic": player.name}))
    return found


def is_heuristic(source: SourceLike) -> bool:
    return _is_text(source) or bool(_run(source))


def limit_in(source: SourceLike) -> Limit | None:
    """The limit that a `heuristic:` source names, which may be empty. None for other sources."""
    if not (found := _is_text(source) and HEURISTIC_FORM.fullmatch(str(source))):
        return None
    player = make_player(f"heuristic:{found[1]}", game_for(None), Limit())
    assert isinstance(player, HeuristicPlayer)
    return with_options(replace(player, limit=Limit()), found[2] or "").limit


def _is_text(source: SourceLike) -> bool:
    return isinstance(source, str) and bool(HEURISTIC_FORM.fullmatch(source))


def _run(source: SourceLike) -> Run | None:
    run = None if _is_text(source) else run_of(source)
    return run if run and run.study.heuristic else None


def _checked_player(run: Run) -> HeuristicPlayer:
    player = run.player()
    assert isinstance(player, HeuristicPlayer)
    start = within(player, run.journal.header.study["parameters"]).with_values(run.start)
    check_players({"engine": start}, player.with_values, run.journal)
    return player


def _rewritten(player: HeuristicPlayer) -> dict[Path, bytes]:
    name, line = definition_of(player.code.function)
    file = Path(os.path.abspath(name))
    sources = player.code.sources if player.code.project else Sources([file], "")
    is_plain = inspect.isroutine(inspect.unwrap(player.code.function))
    places = player.literals | (sources.defaults(file, line) if is_plain else {})
    for name in player.values.keys() - places.keys():
        raise InputError(f"{player.name}: no file has a default for {name} to put its value in")
    return sources.rewritten((places[name], value) for name, value in player.values.items())
