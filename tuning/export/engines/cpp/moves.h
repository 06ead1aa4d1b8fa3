// ================================================================================================
// The moves that are worth trying, best first
// ================================================================================================

class MoveList {
public:
    // `safeOnly` is for a mover who cannot win at once: it may leave out any move after which the
    // opponent can. So the list may be empty.
    MoveList(const Board& position, bool safeOnly)
        : board(position), me(position.turn()), other(1 - position.turn()), length(0) {
        if (board.game.gravity) {
            addDrops(safeOnly);
        } else if (safeOnly && board.canWin(other)) {
            add(squareOf(board.winningMove(other)), FIRST + me, 0);
        } else {
            addSquares();
        }
    }

    int size() const { return length; }

    void favor(int move, int priority) {
        for (int at = 0; at < length; at++) {
            if (moveIn(ranked[at]) == move) ranked[at] += priority * MOVES;
        }
    }

    // Removes the best move. A cutoff usually comes before sorting them all would pay.
    int takeBest() {
        int best = ranked[--length];
        for (int at = 0; at < length; at++) {
            int entry = ranked[at];
            ranked[at] = std::min(entry, best);
            best = std::max(entry, best);
        }
        return moveIn(best);
    }

private:
    const Board& board;
    const int me, other;
    int length;
    int ranked[MAX_SIDE * MAX_SIDE];  // a priority and a move in one number

    static int moveIn(int entry) { return MOVES - 1 - (entry & (MOVES - 1)); }

    // Among equals, the square with the most lines through it comes first.
    void add(int square, int piece, int priority) {
        int move = moveOf(square, piece), lines = int(board.tables.lineSteps[move].size());
        ranked[length++] = (priority + 2 * lines) * MOVES + MOVES - 1 - move;
    }

    void addDrops(bool safeOnly) {
        int block = safeOnly && board.canWin(other) ? board.winningMove(other) : NO_MOVE;
        // A win that needs a neutral piece may also be turned into a tie, by sharing its square.
        if (pieceOf(block) == NEUTRAL && board.missingTwo(squareOf(block), me)) block = NO_MOVE;
        for (int column = 0; column < board.game.width; column++) {
            int square = board.topOf(column);
            if (rowOf(square) == board.game.height) continue;
            bool loses = (block != NO_MOVE && square != squareOf(block)) ||
                         (safeOnly && board.isHot(square + 1, other, false));
            int priority = 80 * board.missingTwo(square, me);  // the hot squares that it makes
            if (!loses) add(square, FIRST + me, priority);
            if (board.game.neutral && (!loses || board.isHot(square, me, true))) {
                add(square, NEUTRAL, priority);
            }
        }
    }

    int urgency(int square, int seat) const {
        return 16 * board.missingTwo(square, seat) + 3 * board.missingThree(square, seat);
    }

    // On a large board, a square must touch a piece or lie on urgent lines.
    void addSquares() {
        const Game& game = board.game;
        bool small = game.area() <= 36;
        if (board.count() == 0 && !small) {
            add(squareAt(game.width / 2, game.height / 2), FIRST + me, 0);
            return;
        }
        for (int column = 0; column < game.width; column++) {
            unsigned filled = board.filledRows(column), near = filled;
            if (column > 0) near |= board.filledRows(column - 1);
            if (column + 1 < game.width) near |= board.filledRows(column + 1);
            near |= near << 1 | near >> 1;
            for (int row = 0; row < game.height; row++) {
                if (filled >> row & 1) continue;
                int square = squareAt(column, row);
                int mine = urgency(square, me), theirs = urgency(square, other);
                if (small || (near >> row & 1) || std::max(mine, theirs) >= 9) {
                    add(square, FIRST + me, 5 * mine + 4 * theirs);
                }
            }
        }
    }
};
