"""Reading what earlier releases stored. Nothing else in the toolkit reads old formats.

Both earlier releases call themselves 0.1.0. The first wrote runs in format 1. The second wrote
runs in format 1 or 2, and match folders in format 1. Files are upgraded as they are read.
"""

import json
import logging
import marshal
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ck_engine.players import Player, SearchPlayer
from ck_engine.text import checksum
from tuning.journal import Entry

RUN_FORMAT = 3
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


def run_entry(entry: Entry, earlier: list[Entry]) -> Entry | None:
    """An entry of a run's journal as this release would write it, or None to leave it out."""
    header = earlier[0] if earlier else entry
    if header["format"] == RUN_FORMAT:
        return entry
    if entry is header:
        _upgrade_header(header)
    elif entry["event"] == "leg":
        entry["event"] = "budget"
    elif any(len(ends) == 2 for ends in entry.get("ranges", {}).values()):
        if header["identity"].get("search") == "families" and _GUESSES not in header["notes"]:
            header["notes"].append(_GUESSES)
    elif entry["event"] == "ablation":
        _upgrade_ablation(entry)
    elif entry.get("purpose") == "confirmation" and "text" not in entry:
        return _upgrade_confirmation(entry, earlier[-1])
    return entry


def earlier_families(entries: list[Entry]) -> list[str]:
    """If a run of every family began before `prospects` existed: the families that it had."""
    is_earlier = entries and entries[0].get("had_every_family")
    return entries[0]["study"]["families"] if is_earlier else []


def run_identity(header: Entry, players: dict[str, Player], new: dict[str, Any]) -> dict[str, Any]:
    """The run's identity, with the `new` hash for each of `players` that fits the old description.

    `players` are named "engine", or by their place among the opponents.
    """
    identity = header["identity"] | {"opponents": list(header["identity"]["opponents"])}
    for key, player in players.items() if header["format"] < RUN_FORMAT else ():
        if key == "engine":
            if identity.get(key) == _fingerprint(player):
                identity[key] = new[key]
        elif (place := int(key)) < len(identity["opponents"]):
            text, old = header["study"]["opponents"][place], identity["opponents"][place]
            if _is_opponent(player, text, old):
                identity["opponents"][place] = player.identity
    return identity


def files_edited_since(journal: Path, players: Iterable[Any]) -> Iterator[Path]:
    """An old run hashed only an engine's own file, so for its other files the dates must tell.

    Copying a project gives all its files about the same date, and so does not count.
    """
    for player in (player for player in players if hasattr(player, "files")):
        since = max(journal.stat().st_mtime, player.files[0].stat().st_mtime) + 1
        yield from (file for file in player.program_files() if file.stat().st_mtime > since)


def match_settings(document: dict[str, Any], players: Sequence[Player]) -> dict[str, Any]:
    """The contents of match.json, given the players who are to go on with the match."""
    if document["format"] != 1:
        return document
    identities = list(document["players"])
    for place, player in enumerate(players[: len(identities)]):
        if identities[place] == _fingerprint(player):
            identities[place] = player.identity
    return document | {"format": 2, "identities": identities}


def _idle_keys(settings: dict[str, Any]) -> list[str]:
    optimizer = settings.get("optimizer", "auto")
    return [
        key for key, readers in _READ_BY.items() if key in settings and optimizer not in readers
    ]


def _upgrade_header(header: Entry) -> None:
    settings, identity = header["study"], header["identity"]
    for key in _idle_keys(settings):
        del settings[key]
        identity.pop(key, None)
    identity |= {"search": settings.get("search", "families"), "sampler": identity.get("sampler")}
    header["notes"] = []
    if "parameters" in settings:
        return
    settings.setdefault("start", FROM_PYTHON)
    families = identity.get("families", [])
    if "families" not in settings and "gap" in families and "prospects" not in families:
        settings["families"], header["had_every_family"] = families, True
    elif "all" not in settings.get("families", ["all"]):
        is_whole = settings["start"] == "winpaths" and "paths" in settings["families"]
        header["notes"] += [] if is_whole else [_ZEROED]


def _upgrade_ablation(entry: Entry) -> None:
    """Errors were fishtest's, and the first release gave one seed the interval of its match."""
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


def _upgrade_confirmation(entry: Entry, previous: Entry) -> Entry | None:
    """If the start was `winpaths`, one match was stored under two labels."""
    match = entry["match"]
    if entry["label"].startswith("start") and previous.get("label", "").startswith("winpaths"):
        figures = ("game", "pentanomial", "nodes_by_side", "moves_by_side")
        if all(match[key] == previous["match"][key] for key in figures):
            previous["label"] = entry["label"]
            return None
    ours, theirs = (re.fullmatch(r"(.*) \((.*)\)", match[side]) for side in "ab")
    text = f"at {ours[2]} against {match['b']}" if ours else f"against {match['b']}"
    if ours and theirs and ours[2] == theirs[2]:
        text = f"against {theirs[1]}, both at {theirs[2]}"
    before = "before tuning, " if entry["label"].startswith("before") else ""
    return entry | {"text": before + text}


def _fingerprint(player: Any) -> str:
    """How a match described its players, and a run its engine."""
    if isinstance(player, SearchPlayer):
        content = repr((player.weights.nonzero(), player.weights.custom.digest)).encode()
        return f"{player} {checksum(content)}"
    if hasattr(player, "files"):
        return f"{player.description} {checksum(player.files[0].read_bytes())}"
    if code := getattr(getattr(player, "function", None), "__code__", None):
        constants = [value for value in code.co_consts if isinstance(value, int | float | str)]
        return f"{player} {checksum(marshal.dumps((code.co_code, code.co_names, constants), 0))}"
    return str(player)


def _is_opponent(player: Any, text: str, old: str) -> bool:
    """Whether a run described this opponent as `old`, when its study wrote `text`."""
    if isinstance(player, SearchPlayer):
        weights = checksum(json.dumps(player.weights.nonzero(), sort_keys=True).encode())
        switches = str(player.switches).replace(", selective=True", "")
        return old == f"{weights} {player.limit} {switches}"
    if hasattr(player, "files"):  # the first release stored no options
        return old == player.description or (":" not in old and player.text in text)
    return old == str(player)
