"""A small Connect-K engine with seven magic numbers, to show how an engine of one's own is tuned.

    python3 example_engine.py --center 1 --height 0 --twos 1 --threes 4 ...

It speaks the Connect-K shell's protocol, needs only Python, and plays games with gravity. It looks
no further than wins in one: each drop gets a score from the lines through its square.
"""

import sys
from functools import cache

# The best values known, from 300,000 games of SPSA.
# The score's unit is a line that the drop leaves three pieces short.
VALUES = {
    "center": 5.0,  # for each column nearer to the middle
    "height": 3.5,  # for each row up
    "twos": 7,  # a line that the drop leaves two pieces short
    "threes": 10,  # a line that it leaves one short
    "parity": 5.0,  # the factor on such a line if its last square is on the player's good rows
    "block": 1.05,  # the factor on what the square is worth to the opponent
    "gift": 0.4,  # the factor on what the square above would then be worth to the opponent
}
WIN = 1e9


@cache
def lines_through(width, height, k):
    """For each square, the lines through it as bit masks. Square n is bit n, column by column."""
    through = [[] for _ in range(width * height)]
    for x in range(width):
        for y in range(height):
            for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
                if x + (k - 1) * dx < width and 0 <= y + (k - 1) * dy < height:
                    squares = [(x + i * dx) * height + y + i * dy for i in range(k)]
                    for square in squares:
                        through[square].append(sum(1 << cell for cell in squares))
    return through


def choose(values, width, height, k, mine, theirs):
    """The square to drop on, given each side's pieces as a bit mask."""
    through, taken = lines_through(width, height, k), mine | theirs

    def worth(square, own, other, seat):
        total = 0
        own |= 1 << square
        for line in through[square]:
            if not line & other:
                empty = line & ~own
                short = empty.bit_count()
                if short > 1:
                    total += values["twos"] if short == 2 else 1
                elif not short:
                    return WIN
                # Zugzwang gives the first player the odd rows, and the second the even ones.
                elif (empty.bit_length() - 1) % height % 2 == seat:
                    total += values["threes"] * values["parity"]
                else:
                    total += values["threes"]
        return total

    seat, ranked = taken.bit_count() % 2, []
    for column in range(width):
        row = (taken >> column * height & (1 << height) - 1).bit_count()
        if row < height:
            square = column * height + row
            attack, block = worth(square, mine, theirs, seat), worth(square, theirs, mine, 1 - seat)
            gift = 0
            if row + 1 < height:
                gift = worth(square + 1, theirs, mine | 1 << square, 1 - seat)
            score = attack + values["block"] * block - values["gift"] * gift
            score += values["height"] * row - values["center"] * abs(column - (width - 1) / 2)
            ranked.append((attack == WIN, block == WIN, gift < WIN, score, square))
    return max(ranked)[-1]


def as_function(values):
    """The same engine for a study from Python, which spares starting a process for each game."""
    values = VALUES | values

    def move(position):
        game, own = position.game, position.turn + 1
        mine, theirs = (_mask(position.cells, piece) for piece in (own, 3 - own))
        return str(choose(values, game.width, game.height, game.k, mine, theirs) // game.height + 1)

    return move


def _mask(cells, piece):
    return sum(1 << square for square, held in enumerate(cells) if held == piece)


def main():
    flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
    values = {name: float(flags.get(f"--{name}", usual)) for name, usual in VALUES.items()}
    for request in sys.stdin:
        if request.strip() == "end":
            break
        _, width, height, _, _, _, k, *cells = map(int, request.split()[1:])
        square = choose(values, width, height, k, _mask(cells, 1), _mask(cells, -1))
        print("ReturningTheMoveMade", *divmod(square, height), flush=True)


if __name__ == "__main__":
    main()
