/** The moves that are worth trying, best first. */
final class MoveList {
    int size;

    private final Board board;
    private final Game game;
    private final Settings settings;
    private final int[] ranked; // a priority and a move in one number
    private final int[][] merits; // [seat][square]: its record of cutoffs, from 0 to 2048
    private int me, other;

    MoveList(Board board, Settings settings, int[][] merits) {
        this.merits = merits;
        this.settings = settings;
        this.board = board;
        game = board.game;
        ranked = new int[game.gravity ? game.width : game.area];
    }

    /**
     * `safeOnly` is for a mover who cannot win at once: it may leave out any move after which the
     * opponent can. So the list may be empty. Without gravity, `threatsOnly` keeps just the squares
     * where either player could make a threat.
     */
    void fill(boolean safeOnly, boolean threatsOnly) {
        me = board.turn();
        other = 1 - me;
        size = 0;
        if (safeOnly && board.canWin(other)) {
            int block = board.winningSquare(other);
            if (!(game.gravity && board.isHot(block + 1, other))) add(block, 0);
        } else if (game.gravity) {
            addDrops(safeOnly);
        } else {
            addSquares(threatsOnly);
        }
    }

    void favor(int move, int priority) {
        for (int at = 0; at < size; at++) {
            if (moveIn(ranked[at]) == move) ranked[at] += priority * Game.MOVES;
        }
    }

    /** Removes the best move. A cutoff usually comes before sorting them all would pay. */
    int takeBest() {
        int best = ranked[--size];
        for (int at = 0; at < size; at++) {
            int entry = ranked[at];
            ranked[at] = Math.min(entry, best);
            best = Math.max(entry, best);
        }
        ranked[size] = best;
        return moveIn(best);
    }

    /** The last move that was taken gains merit, and the `others` before it lose some. */
    void noteCutoff(int depth, int others) {
        int credit = Math.min(12 * depth * (depth + 2), 400);
        for (int before = 0; before <= others; before++) {
            int square = Game.squareOf(moveIn(ranked[size + before])), merit = merits[me][square];
            merits[me][square] += (before == 0 ? credit * (2048 - merit) : -credit * merit / 2) >> 10;
        }
    }

    private static int moveIn(int entry) {
        return Game.MOVES - 1 - (entry & Game.MOVES - 1);
    }

    /** Among equals, the square with the most lines through it comes first. */
    private void add(int square, int priority) {
        int move = Game.moveOf(square, 1 + me), lines = board.tables.lineSteps[move].length / 2;
        ranked[size++] = (priority + 2 * lines) * Game.MOVES + Game.MOVES - 1 - move;
    }

    private void addDrops(boolean safeOnly) {
        for (int column = 0; column < game.width; column++) {
            int square = board.topOf(column);
            if (Game.rowOf(square) == game.height) continue;
            if (safeOnly && board.isHot(square + 1, other)) continue;
            add(square, 80 * board.missingTwo(square, me)); // the hot squares that it makes
        }
    }

    /** A selective search tries only the squares that touch a piece or are urgent. */
    private void addSquares(boolean threatsOnly) {
        if (board.count == 0 && game.isSelective()) {
            add(Game.squareAt(game.width / 2, game.height / 2), 0);
            return;
        }
        board.countFaintLines();
        for (int column = 0; column < game.width; column++) {
            int touching = game.isSelective() ? rowsNearPieces(column) : -1;
            if (threatsOnly) touching = 0;
            int rows = touching | board.urgentRows(column, 0) | board.urgentRows(column, 1);
            rows &= ~board.filledRows(column) & (1 << game.height) - 1;
            for (; rows != 0; rows &= rows - 1) {
                int row = Integer.numberOfTrailingZeros(rows), square = Game.squareAt(column, row);
                int own2 = board.missingTwo(square, me), own3 = board.missingThree(square, me);
                int other2 = board.missingTwo(square, other);
                int other3 = board.missingThree(square, other);
                boolean isUrgent = own2 + other2 > 0 || !threatsOnly && Math.max(own3, other3) >= 3;
                if ((touching >> row & 1) == 0 && !isUrgent) continue;
                int attack = settings.attack2 * own2 + settings.attack3 * own3;
                int defense = settings.block2 * other2 + settings.block3 * other3;
                attack += settings.attack4 * board.missingFour(square, me);
                defense += settings.block4 * board.missingFour(square, other);
                int merit = threatsOnly ? 0 : settings.history * merits[me][square] >> 10;
                add(square, attack + defense + merit);
            }
        }
    }

    private int rowsNearPieces(int column) {
        int rows = board.filledRows(column) | board.filledRows(column + 1);
        if (column > 0) rows |= board.filledRows(column - 1);
        return rows | rows << 1 | rows >> 1;
    }
}
