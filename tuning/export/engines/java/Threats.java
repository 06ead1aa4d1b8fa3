/**
 * Wins by threats alone, which a selective search looks for before it scores a position.
 *
 * A threat is a move that makes a hot square, which the opponent has to block. Only a square on a
 * line that misses two pieces can make one, and only a square on two such lines can make two.
 */
final class Threats {
    /**
     * In how many moves the side to move wins, or 0. The win is a double threat, after up to
     * `threats` single ones whose blocks threaten nothing. Each prepares another, and is in line
     * with the one before it, on the square `last`. Neither side may have a hot square yet.
     */
    static int movesToForcedWin(Board board, Budget budget, int threats, int last) {
        int me = board.turn(), other = 1 - me, square = Game.NO_SQUARE, moves = 0;
        if (hasDoubleThreat(board, me)) return 3;
        if (threats == 0) return 0;
        while (moves == 0 && (square = board.nextOnLines(me, 1, square)) != Game.NO_SQUARE) {
            if (last != Game.NO_SQUARE && !areInLine(square, last)) continue;
            if (!board.threatLeadsOn(square, me)) continue;
            if (!budget.spend()) return 0;
            board.playUnscored(Game.moveOf(square, 1 + me));
            int block = board.winningSquare(me);
            // A block only takes lines away, so most last threats can be dismissed before it.
            boolean goesOn = threats > 1 || hasDoubleThreat(board, me);
            if (goesOn && board.missingTwo(block, other) == 0 && budget.spend()) {
                board.playUnscored(Game.moveOf(block, 1 + other));
                moves = movesToForcedWin(board, budget, threats - 1, square);
                board.undo();
            }
            board.undo();
        }
        return moves > 0 ? moves + 2 : 0;
    }

    static boolean hasDoubleThreat(Board board, int seat) {
        if (!board.hasFork(seat)) return false;
        int square = board.nextOnLines(seat, 2, Game.NO_SQUARE);
        while (square != Game.NO_SQUARE && board.hotSquaresMade(square, seat) < 2) {
            square = board.nextOnLines(seat, 2, square);
        }
        return square != Game.NO_SQUARE;
    }

    private static boolean areInLine(int one, int other) {
        int across = Math.abs(Game.columnOf(one) - Game.columnOf(other));
        int up = Math.abs(Game.rowOf(one) - Game.rowOf(other));
        return across == 0 || up == 0 || across == up;
    }
}
