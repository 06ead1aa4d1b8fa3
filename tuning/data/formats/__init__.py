"""One small reader for each format. A new one is a file here, and a line in FORMATS."""

from tuning.data.formats import boards, gomocup, kaggle, positions, psq, scored, sgf, shell_log

# By their names for --input-format. A file is taken for the first that it looks like.
FORMATS = {
    "kaggle-lines": kaggle.LINES,
    "kaggle": kaggle.EPISODE,
    "psq": psq.PSQ,
    "sgf": sgf.SGF,
    "log": shell_log.LOG,
    "uci": boards.UCI,
    "samples": gomocup.SAMPLES,
    "csv": scored.CSV,
    "boards": boards.FLAT,
    "pons": scored.PONS,
    "offset": gomocup.OFFSET,
    "pos": gomocup.POS,
    "positions": positions.POSITIONS,
}
