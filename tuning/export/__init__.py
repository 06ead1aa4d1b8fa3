"""One file for each place that weights can go."""

from typing import NamedTuple

# Each format's module, which has `export(entry: Entry, out: Path) -> Exported`.
FORMATS = {
    "engine": "launchers",
    "cpp": "cpp",
    "java": "java",
    "kaggle": "kaggle",
    "codingame": "codingame",
    "csv": "csv_file",
}
SUFFIXES = {".cpp": "cpp", ".cc": "cpp", ".java": "java", ".py": "kaggle", ".csv": "csv"}


class Venue(NamedTuple):
    """A tournament or a site, and what it takes."""

    formats: dict[str, str]  # by suffix; the first is the usual one
    games: tuple[str, ...]
    stem: str = "{name}"  # of the file, when it is written into a folder
    most_characters: int = 100_000_000


VENUES = {
    # The shell's default board, and those of its 2016 tournament.
    "connectk": Venue(
        {".java": "java", ".cpp": "cpp", ".cc": "cpp"},
        ("9x7k5-nogravity", "5x9k5", "5x9k5-nogravity", "8x8k4"),
    ),
    # Its 8 MB are for the program, which is the tables and up to 1.5 MB of code and libraries.
    "gomocup": Venue(
        {".cpp": "cpp", ".cc": "cpp"},
        ("15x15k5-nogravity", "20x20k5-nogravity"),
        "pbrain-{name}64",
        6_500_000,
    ),
    "kaggle": Venue({".py": "kaggle"}, ("7x6k4",), "submission"),
    "codingame": Venue({".cpp": "codingame", ".cc": "codingame"}, ("9x7k4",), "{name}", 100_000),
    "2c2": Venue({".cpp": "cpp", ".cc": "cpp"}, ("8x7-2c2",)),
}

SAMPLE_POSITIONS = 12  # of each board, on which an export is compared with the engine
