/**
 * Wins by threats alone, which a selective search looks for before it scores a position.
 *
 * A threat is a move that makes a hot square, which the opponent has to block. Only a square on a
 * line that misses two pieces can make one, and only a square on two such lines can make two.
 */
final class Threats {
    /**
     * In how many moves the side to move wins, or 0: 3 by a double threat, or 5 by one that follows
     * a single threat whose block threatens nothing. Neither side may have a hot square yet.
     */
    static int movesToForcedWin(Board board) {
        int me = board.turn(), other = 1 - me;
        if (hasDoubleThreat(board, me)) return 3;
        boolean wins = false;
        int square = Game.NO_SQUARE;
        while (!wins && (square = board.nextOnLines(me, 1, square)) != Game.NO_SQUARE) {
            board.play(Game.moveOf(square, 1 + me));
            int block = board.winningSquare(me);
            // A block only takes lines away, so most threats can be dismissed before it.
            if (hasDoubleThreat(board, me) && board.hotSquaresMade(block, other) == 0) {
                board.play(Game.moveOf(block, 1 + other));
                wins = hasDoubleThreat(board, me);
                board.undo();
            }
            board.undo();
        }
        return wins ? 5 : 0;
    }

    private static boolean hasDoubleThreat(Board board, int seat) {
        int square = board.nextOnLines(seat, 2, Game.NO_SQUARE);
        while (square != Game.NO_SQUARE && board.hotSquaresMade(square, seat) < 2) {
            square = board.nextOnLines(seat, 2, square);
        }
        return square != Game.NO_SQUARE;
    }
}
