"""The board with gravity.

A drop changes the gap of most lines near its column, but few lines are live, and half the nodes
need no score. So a drop only adds a vector and updates some bit sets, and a leaf sums its score
over those sets.

    geometry.py   fills the lookup tables, once a game, in NumPy
    board.py      drops a piece: makes a child frame from its parent
    moves.py      lists the drops that are worth trying
    score.py      sums the entries of a position's states
    columns.py    finds the states that depend on hot squares, for score.py
    zugzwang.py   proves, for the solver, that the mover cannot win

A *line* is K squares in a row. It is *live* for a seat that could still win with it, and *misses*
as many pieces as it has empty squares. The last empty square of a live line is *hot*. A square
*suits* the seat that would get it under zugzwang: the *closer*, who fills the last square, if an
even number lie above it, and else the *opener*. An *entry* is a state's place in the score table.
The fields below are declared in ../structs.py.

Besides lines and squares, these states score. A *crossing* counts a seat's lines that miss 2
through an empty square. The board's *counters* count playable hot squares, and columns by whom
their lowest hot square suits. A *prospect* is a live line whose empty squares all suit its seat and
lie under no *lid*: a hot square of the opponent's that suits the opponent. ../tuples.py scores
tuples.

In 2-Connect-2 a player may drop a neutral piece instead, and wins with a line of two own and two
neutral pieces. `frame.ties` has the columns where a neutral drop completes one for both, a draw.

Squares
-------
They are numbered up each column. Every picture here is of this position on 5x4 with K = 4, where
x has seat 0 and is to move, and * is hot for x:

    row 3    3  7 11 15 19        . . . . .
    row 2    2  6 10 14 18        o . . . .
    row 1    1  5  9 13 17        x x x * .
    row 0    0  4  8 12 16        o x o . o

Masks by seat
-------------
One 64-bit word has seat 0's bits in its low half and seat 1's in its high half; `of_seat` takes one
half. A bit is a row in `frame.hot` and a column in `frame.wins` and `frame.cold`.

                           seat 1            seat 0
    bit             ... 35 34 33 32   ...  3  2  1  0
    hot[OWN].rows[3]     0  0  0  0        0  0  1  0     row 1 of column 3 is hot for x
    wins                 0  0  0  0        0  0  0  0     no hot square can be played now
    cold                 0  0  0  0        1  0  0  0     a drop in column 3 would let x win

A hot square keeps its bit when it is filled, so readers shift out the rows below the column's
height. hot[OWN] has the squares that need the seat's own piece, and hot[NEUTRAL_PIECE] the others.

Sets of lines
-------------
A set has a bit for each line: line n is bit n % 64 of word n // 64. `frame.sets[word]` holds that
word of every set. Each line's number of empty squares is written downward, in binary, across the
four `missing` sets, so that one subtraction with borrow counts down 64 lines at once.

                  x x x *     x x * .     o x o .     . . . .
                  (row 1)     (row 1)     (row 0)     (row 3)
    live[0]          1           1           0           1
    live[1]          0           0           0           1
    started          1           1           1           0       it holds a piece
    missing[0]       1           0           -           0
    missing[1]       0           1           -           0       - is never read
    missing[2]       0           0           -           1
    missing[3]       0           0           -           0
    missing2         0           1           -           0       it misses exactly 2

`through[word, square]` is the set of the lines that hold a square. Lines that die early are
numbered last, and `board.words` leaves out the last words once all their lines are dead at the
root. Connect Four has 69 lines, so it soon needs only one word.

Lanes
-----
`frame.lanes` is one vector of 16-bit numbers, cut into chunks of 32 for the processor. A drop adds
`steps[square, piece]` to it, and looks at no line to do so.

    | tops: 20 lanes, one a column     | line 0        | line 1        | ...
    |  3  6 10 12 17  0  0 ...         | PATTERN | GAP | PATTERN | GAP | ...

A column's top is its playable square; in a full column, one more than its highest. A line's codes:

    PATTERN = blank_pattern + the sum of digit * 2**index over its squares; x is 1, and o is -1
    GAP     = ((K + its x's - its o's) * gaps + drops that would fill it) * (K + 1) + playable ones

The first bracket is the line's *tally*. A vertical line's drops have `vertical_gaps` = K * height
+ 1 added, so drops take `gaps` = `vertical_gaps` + height + 1 values: 32 in Connect Four. For
`x x x *` above, PATTERN is 15 + 1 + 2 + 4, and GAP says 3 x's, 2 drops and no playable square. A
line with both x and o may share its codes with another, which does no harm: only live lines are
read. 2-Connect-2 has the digits 0 to 3 in base 4, and there a neutral piece counts as 2K + 1 x's.

The score table is laid out by these codes. GAP is itself an entry, and `first_entries[line]` +
PATTERN is the line's other one.
"""
