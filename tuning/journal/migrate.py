"""Reading what earlier releases stored. Nothing else in the toolkit reads old formats.

Two releases call themselves 0.1.0. The first wrote runs in format 1. The second wrote runs in
format 1 or 2, and match folders in format 1. Version 0.2.0 wrote runs in format 3. Files are
upgraded as they are read.
"""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ck_engine.evaluation import PRESETS
from ck_engine.players import Player, SearchPlayer
from ck_engine.text import checksum
from tuning.journal import events
from tuning.journal.events import Begun, Checked, Event, Stage, event_of
from tuning.journal.log import Entry

FROM_PYTHON = "weights given from Python"  # as a run's start

# The first release wrote these keys in every study file.
_FIRST_RELEASE_KEYS = {"format", "feature_files", "frozen", "opponents", "search", "bounds"}
# It accepted these settings from any study, though only these optimizers read them.
_READ_BY = {
    "step": ("spsa", "cma", "auto"),
    "population": ("spsa", "cma", "auto"),
    "regularization": ("regression", "auto"),
    "sampler": ("optuna",),
    "search": ("optuna",),
}
_GUESSES = (
    "This run's optuna searched around the `untuned` guesses, not around its start. To see what it "
    "gained itself, match it against untuned."
)
_ZEROED = (
    "This run set its start's weights outside `families` to zero, and its verdict is against what "
    "was left. To see what it gained, match it against the whole start."
)
_CHANGED_START = (
    "Version 0.2.0 could change a start to fit a study's games, tuples or search settings, and "
    "then measured against the changed start. To be sure of the gain, repeat the first command."
)
_DROPPED = "The {stage} stage scored {score:.1%} in its check, and was dropped."
_COPYING_SECONDS = 5
_BEFORE = "before tuning, "
_NARROW_SHARES = (
    "Version 0.1.0 could make these intervals too narrow; repeat the command for sound ones."
)

log = logging.getLogger(__name__)


def study_file(settings: dict[str, Any], path: Path) -> None:
    is_first_release = settings.keys() >= _FIRST_RELEASE_KEYS
    if settings.get("search") == "families":  # the default, which any study could name
        del settings["search"]
    for key in _idle_keys(settings) if is_first_release else ():
        log.warning("%s: %s has no effect under this optimizer.", path, key)
        del settings[key]


class RunUpgrade:
    """Turns the entries of a journal in format 1, 2 or 3 into events, one after another.

    Each budget becomes one stage, even under `auto`, which checked its own parts.
    """

    def __init__(self) -> None:
        self._is_tuned = self._is_checked = False  # of the latest stage
        self._inner_checks: list[Entry] = []
        self._header: Any = None
        self._last_match: Any = None
        self._has_begun = False

    def events_of(self, entry: Entry) -> Iterator[Event]:
        match entry["event"]:
            case "study":
                self._header = event_of(_upgraded_header(entry) | {"event": "Begun"})
                self._plan = events.Planned([], entry["study"]["confirmation_games"])
                yield self._header
            case "plan":
                stages = list(map(Stage.of, entry["stages"]))
                self._plan = events.Planned(
                    stages, entry["confirmation_games"], [], entry["minutes"]
                )
                yield self._plan
            case "leg" | "budget":
                yield from self._begin(entry["budget"])
            case "step":
                yield self._step(entry)
            case "tuned":
                yield from self._tuned(entry)
            case "check" if not self._is_checked:
                self._is_checked = True
                yield event_of(entry | {"event": "Checked", "games": entry["check_games"]})
            case "match":
                yield from self._match(entry)
            case "done":
                yield from self._unchecked()
                yield events.Confirmed(self._plan.confirmation_games)
            case "ablation":
                yield event_of(_upgraded_ablation(entry) | {"event": "Ablation"})
            case kind if kind != "check":
                yield event_of(
                    entry | {"event": {"trial": "Trial", "shares": "SubsetsPlayed"}[kind]}
                )

    def _begin(self, budget: int) -> Iterator[Event]:
        plan = self._plan
        if self._has_begun and not self._is_tuned:
            yield events.Restarted()
            return
        yield from self._unchecked()
        self._has_begun, self._is_tuned, self._is_checked = True, False, False
        self._inner_checks = []
        if plan.budgets or not plan.stages:
            games = budget - max(plan.budgets, default=0)
            optimizer = self._header.study["optimizer"].rpartition(":")[2]
            stages = [*plan.stages, Stage(optimizer, games, share=games / budget)]
            self._plan = replace(plan, stages=stages, budgets=[*plan.budgets, budget])
            yield self._plan

    def _unchecked(self) -> Iterator[Event]:
        """A result that had no check was kept."""
        if self._is_tuned and not self._is_checked:
            self._is_checked = True
            yield Checked(kept=True)

    def _step(self, entry: Entry) -> Event:
        notes = self._header.notes
        has_old_ranges = any(len(ends) == 2 for ends in entry.get("ranges", {}).values())
        if (
            has_old_ranges
            and self._header.identity["search"] == "families"
            and _GUESSES not in notes
        ):
            notes.append(_GUESSES)
        if check := entry.get("check"):
            self._inner_checks.append(check)
            if not check["kept"]:
                entry["weights"] = None  # which were those from before the dropped part
                notes.append(_DROPPED.format_map(check))
        return event_of(entry | {"event": "Step", "question": None})

    def _tuned(self, entry: Entry) -> Iterator[Event]:
        self._is_tuned, checks = True, self._inner_checks
        if "fit" in entry:
            yield events.Step("regression", entry["games"], fit=entry["fit"])
        if checks and not any(check["kept"] for check in checks):
            self._is_checked = True
            yield from (events.Tuned(None), Checked(False, checks[-1]["score"]))
        else:
            yield event_of(entry | {"event": "Tuned"})

    def _match(self, entry: Entry) -> Iterator[Event]:
        label, previous = entry["label"], self._last_match
        if entry["purpose"] == events.CONFIRMATION:
            yield from self._unchecked()
            entry["is_against_start"] = label.startswith("start")
            if label.startswith(_BEFORE):
                entry["compares_with"] = label.removeprefix(_BEFORE)
            # If the start was `winpaths`, 0.1.0 stored one match under two labels.
            if "text" not in entry and entry["is_against_start"] and _is_twin(entry, previous):
                previous.label, previous.is_against_start = label, True
                return
            entry.setdefault("text", _text_of(entry))
        self._last_match = event_of(entry | {"event": "Measured"})
        yield self._last_match


def is_start_named_again(header: Begun, settings: dict[str, Any]) -> bool:
    """Whether a study settles the doubt about a run's start. The run's own start.json cannot."""
    return _CHANGED_START in header.notes and settings.get("start") == header.study.get("start")


def without_doubt(notes: list[str]) -> list[str]:
    """A run's notes, once it has the start that its study named."""
    return [note for note in notes if note != _CHANGED_START]


def earlier_families(header: Begun) -> list[str]:
    """If a run of every family began before `prospects` existed: the families that it had."""
    families = header.identity.get("families", [])
    is_earlier = header.format < 3 and "gap" in families and "prospects" not in families
    return families if is_earlier else []


def run_identity(
    header: Begun, players: dict[str, Player], study: dict[str, Any], new: dict[str, Any]
) -> dict[str, Any]:
    """The run's identity, with the `new` hash for each of `players` that fits the old description.

    `players` are named "engine", or by their place among the opponents. Until format 4, a rival's
    hash came from its code. Now the rival must have the same words in `study`, and play the same.
    """
    identity = header.identity | {"opponents": list(header.identity["opponents"])}
    for key, player in players.items() if header.format < 4 else ():
        if key == "engine":
            kind, old = "heuristic" if "heuristic" in study else key, str(identity.get(key))
            if header.format < 3 and player.is_program:
                fits = old == _fingerprint(player)
            else:
                fits = header.study.get(key) == study.get(key)
                fits &= player.is_rival or header.format < 3 or old.startswith(player.identity)
            identity |= {kind: new[kind]} if fits and kind in identity else {}
        elif (place := int(key)) < len(identity["opponents"]):
            texts = header.study["opponents"][place], study["opponents"][place]
            if _is_opponent(player, identity["opponents"][place], *texts):
                identity["opponents"][place] = player.identity
    return identity


def dated(path: Path) -> dict[str, Any]:
    """In place of the hashes of a rival's files. Copying gives all files about the same date."""
    return {"dated": max(path.stat().st_mtime, path.stat().st_ctime) + _COPYING_SECONDS}


def match_settings(document: dict[str, Any], players: Sequence[Player], pairs: Path) -> Any:
    """The contents of match.json, given the players who are to go on with the match."""
    if document["format"] == 1:
        document |= {"format": 2, "identities": list(document["players"])}
    identities = document["identities"]
    for place, (player, old) in enumerate(zip(players, document["players"], strict=False)):
        if isinstance(identities[place], dict):
            continue
        if player.is_rival and old.startswith(player.description):
            identities[place] = {"identity": player.identity, **dated(pairs)}
        elif identities[place] == _fingerprint(player):
            identities[place] = player.identity
    return document


def _idle_keys(settings: dict[str, Any]) -> list[str]:
    optimizer = settings.get("optimizer", "auto")
    return [
        key for key, readers in _READ_BY.items() if key in settings and optimizer not in readers
    ]


def _upgraded_header(header: Entry) -> Entry:
    settings, identity, start = header["study"], header["identity"], header["start"]
    header |= {"starts": [start], "notes": []}
    has_weights = "parameters" not in settings
    if "origin" in header and has_weights:
        weights = {name: value for name, value in header["origin"].items() if name[0] != "@"}
        header["origin"] = start | {"weights": weights}
    if header["format"] == 3:
        has_start = "start" in settings and (settings["game"][1:] or start.get("tuples"))
        header["notes"] += [_CHANGED_START] if has_start or "searcher" in settings else []
        return header
    for key in _idle_keys(settings):
        del settings[key]
        identity.pop(key, None)
    identity |= {"search": settings.get("search", "families"), "sampler": identity.get("sampler")}
    if not has_weights:
        return header
    settings.setdefault("start", FROM_PYTHON)
    families = identity.get("families", [])
    if "families" not in settings and "gap" in families and "prospects" not in families:
        settings["families"] = families
    elif "all" not in settings.get("families", ["all"]):
        is_whole = settings["start"] == "winpaths" and "paths" in settings["families"]
        header["notes"] += [] if is_whole else [_ZEROED]
    return header


def _upgraded_ablation(entry: Entry) -> Entry:
    """Errors were fishtest's, and the first release gave one seed the interval of its match."""
    if entry.get("attrs", {}).get("conditions", {}).get("version", "0.1.0") != "0.1.0":
        return entry
    is_one_seed = "attrs" not in entry and ", 1 seed (" in entry["title"]
    bare = {"title": entry["title"], "conditions": {"version": "0.1.0"}, "notes": []}
    about = entry.setdefault("attrs", bare)
    if "families" in about:
        about["conditions"]["families"] = about.pop("families")
    if about.pop("plot", None):
        about["notes"].append(_NARROW_SHARES)
    for row in entry["rows"]:
        if is_one_seed:
            row |= dict.fromkeys(("elo_error", "elo_low", "elo_high"))
        elif row["elo_low"] is not None:
            row["elo_error"] = (row["elo_high"] - row["elo_low"]) / 2
    return entry


def _is_twin(entry: Entry, previous: events.Measured | None) -> bool:
    if not (previous and previous.label.startswith("winpaths")):
        return False
    figures = ("game", "pentanomial", "nodes_by_side", "moves_by_side")
    return all(entry["match"][key] == previous.match[key] for key in figures)


def _text_of(entry: Entry) -> str:
    match = entry["match"]
    ours, theirs = (re.fullmatch(r"(.*) \((.*)\)", match[side]) for side in "ab")
    text = f"at {ours[2]} against {match['b']}" if ours else f"against {match['b']}"
    if ours and theirs and ours[2] == theirs[2]:
        text = f"against {theirs[1]}, both at {theirs[2]}"
    return _BEFORE + text if entry["label"].startswith(_BEFORE) else text


def _fingerprint(player: Any) -> str:
    """How a match described its players, and a run its engine."""
    if isinstance(player, SearchPlayer):
        content = repr((player.weights.nonzero(), player.weights.custom.digest)).encode()
        return f"{player} {checksum(content)}"
    if player.is_program and player.files:
        return f"{player.description} {checksum(player.files[0].read_bytes())}"
    return str(player)


def _is_opponent(player: Any, old: str, old_text: str, text: str) -> bool:
    """Whether a run described this opponent as `old`, when its study wrote `old_text`."""
    if isinstance(player, SearchPlayer):
        if text == old_text and text.partition("@")[0] in PRESETS:  # as this release plays it
            return True
        weights = checksum(json.dumps(player.weights.nonzero(), sort_keys=True).encode())
        switches = str(player.switches).replace(", selective=True", "")
        return old == f"{weights} {player.limit} {switches}"
    if player.is_rival:  # wherever its file is
        return re.sub(r".*[/\\]", "", old_text) == re.sub(r".*[/\\]", "", text)
    return old == str(player)
