// ================================================================================================
// Wins by threats alone, which a selective search looks for before it scores a position
// ================================================================================================
//
// A threat is a move that makes a hot square, which the opponent has to block. Only a square on a
// line that misses two pieces can make one, and only a square on two such lines can make two.

inline bool hasDoubleThreat(const Board& board, int seat) {
    int square = board.hasFork(seat) ? board.nextOnLines(seat, 2, NO_SQUARE) : NO_SQUARE;
    while (square != NO_SQUARE && board.hotSquaresMade(square, seat) < 2) {
        square = board.nextOnLines(seat, 2, square);
    }
    return square != NO_SQUARE;
}

inline bool areInLine(int one, int other) {
    int across = std::abs(columnOf(one) - columnOf(other));
    int up = std::abs(rowOf(one) - rowOf(other));
    return across == 0 || up == 0 || across == up;
}

// In how many moves the side to move wins, or 0. The win is a double threat, after up to `threats`
// single ones whose blocks threaten nothing. Each prepares another, and is in line with the one
// before it, which was on the square `last`. Neither side may have a hot square yet.
inline int movesToForcedWin(Board& board, Budget& budget, int threats, int last) {
    int me = board.turn(), other = 1 - me, square = NO_SQUARE, moves = 0;
    if (hasDoubleThreat(board, me)) return 3;
    while (threats && !moves && (square = board.nextOnLines(me, 1, square)) != NO_SQUARE) {
        if (last != NO_SQUARE && !areInLine(square, last)) continue;
        if (!board.threatLeadsOn(square, me)) continue;
        if (!budget.spend()) return 0;
        board.playUnscored(moveOf(square, FIRST + me));
        int block = squareOf(board.winningMove(me));
        // A block only takes lines away, so most last threats can be dismissed before it.
        bool goesOn = threats > 1 || hasDoubleThreat(board, me);
        if (goesOn && !board.missingTwo(block, other) && budget.spend()) {
            board.playUnscored(moveOf(block, FIRST + other));
            moves = movesToForcedWin(board, budget, threats - 1, square);
            board.undo();
        }
        board.undo();
    }
    return moves ? moves + 2 : 0;
}
