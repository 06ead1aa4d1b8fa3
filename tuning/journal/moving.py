"""Finding a user's files again, after the project that holds a run was moved or copied."""

import os
import re
from pathlib import Path
from typing import Any

_PATH = re.compile(r"(heuristic:)?(.+?)(:[\w.]+)?(@[^/\\]*)?", re.DOTALL)
_KEYS = {"heuristic", "optimizer", "opponents", "openings", "data", "engine_dir", "dir"}


def noted(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Settings that name a file also say where their run is."""
    has_paths = any(os.sep in str(settings[key]) for key in settings.keys() & _KEYS)
    return settings | {"folder": os.path.abspath(folder)} if has_paths else settings


def moved(settings: dict[str, Any], now: Path) -> dict[str, Any]:
    """The settings, with each path that has moved along with the run's folder in its new place."""
    settings, now = dict(settings), Path(os.path.abspath(now))
    then = settings.pop("folder") if os.path.isabs(str(settings.get("folder"))) else None
    commands = f"{settings.get('engine')} {settings.get('opponents')}"
    words = [word for word in re.split(r"[\s:@'\"]", commands) if not os.path.isabs(word)]

    def follow(text: Any, is_folder: bool = False) -> Any:
        if isinstance(text, list):
            return list(map(follow, text))
        found = _PATH.fullmatch(text) if isinstance(text, str) else None
        if not (found and (old := Path(found[2])).is_absolute()):
            return text
        if then:
            places = [now / os.path.relpath(old, then)]
        else:  # version 0.2.0 did not note the folder, so what is missing is sought above the run
            ends = range(1, len(old.parts) + 1) if not os.path.exists(old) else ()
            places = [up.joinpath(*old.parts[end:]) for up in now.parents for end in ends]
        for place in map(os.path.normpath, places):
            # An engine's folder is known by a file of its command, unless the old one is gone.
            files = [Path(place, word) for word in words] if is_folder else [Path(place)]
            if any(map(os.path.isfile, files)) or (is_folder and then and not old.exists()):
                return text.replace(found[2], place)
        return text

    return settings | {
        key: follow(settings[key], key.endswith("dir")) for key in settings.keys() & _KEYS
    }
