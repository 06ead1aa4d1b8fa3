"""Printing results as the docs show them."""


def show(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def elo(result):
    """Of a match, or of a row of a table."""
    return f"{result.elo:+.0f} ± {result.elo_error:.0f}"
