"""Building an exported entry with no options, as a judge would, and asking it for a move."""

import subprocess
from pathlib import Path

import tuning
from ck_engine import Position

STAND_INS = Path(tuning.__file__).parent / "export" / "engines" / "shell"


def built(source: Path) -> list[str]:
    """The command that runs the entry. A program that is newer than its source is kept."""
    is_java = source.suffix == ".java"
    program = source.with_suffix(".class" if is_java else ".exe")
    build = ["g++", source, "-o", program]
    if is_java:
        build = ["javac", "-d", source.parent, source, *STAND_INS.rglob("*.java")]
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        subprocess.run(build, check=True)
    return ["java", "-cp", str(source.parent), "Shell", source.stem] if is_java else [str(program)]


def request(position: Position, deadline: int) -> str:
    """What the Connect-K shell sends. The deadline is in milliseconds."""
    game, own = position.game, 1 + position.turn
    signs = [{0: 0, own: 1}.get(piece, -1) for piece in position.cells]
    numbers = [int(game.gravity), game.width, game.height, -1, -1, deadline, game.k, *signs]
    return " ".join(map(str, ["makeMoveWithState:", *numbers]))
