"""Finding a user's files again, after the project that holds a run was moved or copied."""

import os
import re
from pathlib import Path
from typing import Any

_PATH = re.compile(r"(heuristic:)?(.+?)(:[\w.]+)?(@[^/\\]*)?", re.DOTALL)
_FILES = ("heuristic", "optimizer", "opponents", "openings", "data")


def noted(folder: Path) -> dict[str, str]:
    """A run's files keep this beside their paths, to say where the run then was."""
    return {"folder": os.path.abspath(folder)}


def moved(settings: dict[str, Any], now: Path) -> dict[str, Any]:
    """The settings, with each path that has moved along with the run's folder in its new place."""
    settings, now = dict(settings), Path(os.path.abspath(now))
    then = settings.pop("folder", None)
    words = re.split(r"[\s:@'\"]", f"{settings.get('engine')} {settings.get('opponents')}")

    def follow(text: Any) -> Any:
        if isinstance(text, list):
            return list(map(follow, text))
        if not (isinstance(text, str) and (found := _PATH.fullmatch(text))):
            return text
        old = Path(found[2])
        if not old.is_absolute() or (os.path.exists(old) and not then):
            return text
        # Version 0.2.0 did not note the folder, so a missing file is looked for above the run.
        places = (
            [now / os.path.relpath(old, then)] if then else [up / old.name for up in now.parents]
        )
        needed = [".", *(word for word in words if os.path.isfile(old / word))]
        for place in map(os.path.normpath, places):
            if all(os.path.exists(Path(place, name)) for name in needed):
                return text.replace(found[2], place)
        return text

    keys = settings.keys() & {*_FILES, "engine_dir", "dir"}
    return settings | {key: follow(settings[key]) for key in keys}
