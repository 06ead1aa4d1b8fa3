"""The compiled board, search and game loop, behind the `Searcher` class.

What decides a score
--------------------
At a fixed depth, with the default switches, a score is the value of this minimax. Pruning, move
ordering and the transposition table never change it. Scores are for the side to move.

    value(position, depth):
        if the game is over: a win, a draw or a loss; the sooner a win, the higher
        if the mover can win at once: that win
        if depth <= 0 and the opponent could not win at once: leaf(position)
        else: the best of -value(after the move, depth - 1), over moves(position)

`leaf` is the sum of evaluation/tables.py, for the seat that searches, and `moves` is every legal
move. Boards without gravity that have more than 36 squares differ in three ways:

1. The moves are the candidates: the center of an empty board, and else the empty squares that
   touch a piece or have an urgency of 9 or more for either player. A player's urgency is 16 for
   each of its live lines through the square that misses 2, plus 3 for each that misses 3 and holds
   a piece. Below the root, a mover who has to block tries only that.
2. Below the root, only the 9 candidates of highest priority are tried. A priority is
   5 * the mover's urgency + 4 * the opponent's + 2 * the board's lines through the square. Among
   equals the lowest square comes first.
3. A leaf is a win in 3 if the mover can make two hot squares with one piece. Failing that, it is a
   win in 5 if the mover can make one, the block there makes none, and the mover can then make two.

So on those boards a win is one against the defenses tried; only the solver proves it.
`Switches(selective=False)` turns 2 and 3 off.

The open-ended search
---------------------
With no depth limit, and `selective` and `pruning` on, the search trades exact scores for depth. It
follows the settings of evaluation/search_settings.py, whose plain values give the rules above:

- A move to a quiet position is scored before it is searched. If that score is at or below alpha,
  a move after the first loses `reduction` plies for each swing that it lacks, and `lateness` plies
  for each place in the list. In a null window, a move that scores beta or more loses `razoring`
  plies for each swing to spare. A move that loses all its depth is a leaf. Any other is searched
  again in full if the reduced search surprises. The first kind of loss grows by `steepness` of
  itself for each ply of depth, and is `threes` plies less if the move leaves two lines missing 2.
- With `recall`, that score is first moved halfway to the table's bound, if the bound is tighter,
  and a win or loss in the table settles the move at any depth. A position for which the table has
  no move loses `doubt` of its depth. With `blocks`, a forced block costs no depth.
- The root's first move is first searched within `window` swings of the last iteration's score.
- Rule 2 tries `moves` candidates at depth 1 and `growth` more for each further ply, and goes on
  while all those tried lose. Its priorities are a dot product: the `attack` and `block` settings
  times each player's lines through the square that miss 2, 3 and 4. `killer` adds to one of them,
  and `history` weighs each square's record of cutoffs in this search.
- With `defenses`, a double threat wins at once, and against one all threats and all squares of the
  opponent's lines that miss 2 are tried, and nothing else.
- Rule 3 follows up to `fours` single threats, each in line with the one before. Each must make a
  line that still misses 2 after the block.
- A deeper memo settles a node too.

No reduction makes up a win or a loss, so a win holds against every candidate, though a shorter one
may exist. The exported C++ and Java engines make this same search, node for node.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
