"""Building an exported entry with no options, as a judge would."""

import subprocess
from pathlib import Path

import tuning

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
