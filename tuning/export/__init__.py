"""One file for each place that weights can go."""

# Each format's module, which has `export(entry: Entry, out: Path) -> Exported`.
FORMATS = {
    "engine": "launchers",
    "cpp": "cpp",
    "java": "java",
    "kaggle": "kaggle",
    "csv": "csv_file",
}
SUFFIXES = {".cpp": "cpp", ".cc": "cpp", ".java": "java", ".py": "kaggle", ".csv": "csv"}

SAMPLE_POSITIONS = 12  # of each board, on which an export is compared with the engine
