// ================================================================================================
// The moves that are worth trying, best first
// ================================================================================================

// Each square's merit for each seat: its record of cutoffs, from 0 to 2048.
struct History {
    short merits[2][SQUARES];

    History() {
        for (int seat = 0; seat < 2; seat++) std::fill_n(merits[seat], SQUARES, short(1024));
    }

    void note(int seat, int move, int depth, bool cutsOff) {
        short& merit = merits[seat][squareOf(move)];
        int credit = std::min(12 * depth * (depth + 2), 400);
        merit += (cutsOff ? credit * (2048 - merit) : -credit * merit / 2) >> 10;
    }
};

class MoveList {
public:
    // `safeOnly` is for a mover who cannot win at once: it may leave out any move after which the
    // opponent can. So the list may be empty. Without gravity, `threatsOnly` keeps just the squares
    // where either player could make a threat.
    MoveList(Board& position, const Settings& settings, const History& history, bool safeOnly,
             bool threatsOnly)
        : board(position), me(position.turn()), other(1 - position.turn()), length(0) {
        if (safeOnly && board.canWin(other) && !board.game.neutral) {
            int block = squareOf(board.winningMove(other));
            bool loses = board.game.gravity && board.isHot(block + 1, other, false);
            if (!loses) add(block, FIRST + me, 0);
        } else if (board.game.gravity) {
            addDrops(safeOnly);
        } else {
            addSquares(settings, history.merits[me], threatsOnly);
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
        ranked[length] = best;
        return moveIn(best);
    }

    // The move that takeBest() gave so many calls before the last.
    int taken(int before) const { return moveIn(ranked[length + before]); }

private:
    Board& board;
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

    // A selective search tries only the squares that touch a piece or are urgent.
    void addSquares(const Settings& settings, const short* merits, bool threatsOnly) {
        const Game& game = board.game;
        if (board.count() == 0 && game.isSelective()) {
            add(squareAt(game.width / 2, game.height / 2), FIRST + me, 0);
            return;
        }
        bool weighsFaint = game.isSelective() && (settings.attack4 || settings.block4);
        if (weighsFaint) board.countFaintLines();
        for (int column = 0; column < game.width; column++) {
            unsigned touching = game.isSelective() ? rowsNearPieces(column) : ~0u;
            if (threatsOnly) touching = 0;
            unsigned rows = touching | board.urgentRows(column, 0) | board.urgentRows(column, 1);
            rows &= ~board.filledRows(column) & ((1u << game.height) - 1);
            for (; rows; rows &= rows - 1) {
                int square = squareAt(column, lowestBit(rows));
                int own2 = board.missingTwo(square, me), own3 = board.missingThree(square, me);
                int other2 = board.missingTwo(square, other);
                int other3 = board.missingThree(square, other);
                bool isUrgent = (own2 | other2) || (!threatsOnly && std::max(own3, other3) >= 3);
                if (!(touching >> rowOf(square) & 1) && !isUrgent) continue;
                int attack = settings.attack2 * own2 + settings.attack3 * own3;
                int defense = settings.block2 * other2 + settings.block3 * other3;
                if (weighsFaint) {
                    attack += settings.attack4 * board.missingFour(square, me);
                    defense += settings.block4 * board.missingFour(square, other);
                }
                int merit = threatsOnly ? 0 : settings.history * merits[square] >> 10;
                add(square, FIRST + me, attack + defense + merit);
            }
        }
    }

    unsigned rowsNearPieces(int column) const {
        unsigned rows = board.filledRows(column);
        if (column > 0) rows |= board.filledRows(column - 1);
        if (column + 1 < board.game.width) rows |= board.filledRows(column + 1);
        return rows | rows << 1 | rows >> 1;
    }
};
