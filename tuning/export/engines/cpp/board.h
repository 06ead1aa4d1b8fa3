// ================================================================================================
// The board: making moves, taking them back, and scoring the position
// ================================================================================================
//
// A move changes only the lines, crossings and tuples that it touches, and adds the differences of
// their entries to a running sum. To undo it, tuples take their steps back, and all else is
// restored from a trail of changes.

class Board {
public:
    const Tables& tables;
    const Game& game;

    // An empty board, scored for the engine in `seat`.
    Board(const Tables& given, int seat)
        : tables(given), game(given.game), scores(&given.scores[seat][0]),
          patterns(given.lines.size()), tuples(given.emptyTuples), frames(game.area() + 1),
          faint(game.isSelective() ? (game.area() + 1) * squareAt(game.width, 0) : 0),
          live((game.area() + 1) * given.words), trail(longestTrail()) {
        now = &frames[0];
        trailEnd = &trail[0];
        now->key = tables.keys[moveOf(seat, EMPTY)];
        std::memset(filled, 0, sizeof filled);
        std::memset(hot, 0, sizeof hot);
        std::memset(urgent, 0, sizeof urgent);
        for (int square = 0; square < SQUARES; square++) {
            if (!game.contains(columnOf(square), rowOf(square))) continue;
            int odd = game.isOdd(rowOf(square));
            for (int side = 0; side < 2; side++) {
                crossings[square][side] = CROSSINGS + (side << 13 | odd << 12);
                now->sum += scores[crossings[square][side]];
            }
        }
        for (size_t tuple = 0; tuple < tuples.size(); tuple++) now->sum += scores[tuples[tuple]];
        for (size_t line = 0; line < patterns.size(); line++) {
            now->sum += scores[tables.lines[line].entries];
            for (int side = 0; tables.words && side < 2; side++) {
                live[line / 64].of[side] |= uint64_t(1) << line % 64;
            }
        }
    }

    int count() const { return now->count; }  // of pieces
    int turn() const { return now->turn; }
    uint64_t key() const { return now->key; }
    uint64_t keyAfter(int move) const { return now->key ^ tables.keys[move]; }

    // For a position that was set up with more pieces of one player than a game could give.
    void pass() {
        now->turn ^= 1;
        now->key = ~now->key;
    }

    unsigned filledRows(int column) const { return filled[column]; }
    int topOf(int column) const { return squareAt(column, lowestBit(~filled[column])); }

    // How many of a seat's lines through an empty square miss two pieces, or three.
    int missingTwo(int square, int seat) const { return crossings[square][seat] >> 6 & 63; }
    int missingThree(int square, int seat) const { return crossings[square][seat] & 63; }

    // The same for four, in a selective search and after countFaintLines().
    int missingFour(int square, int seat) const {
        return faint[now->count * squareAt(game.width, 0) + square] >> 6 * seat & 63;
    }

    // A faint line holds a piece and misses four. A move changes many, and only the ordering of
    // moves needs them, so they are counted once there is a next move to find or to make.
    void countFaintLines() {
        if (now->faintKnown || !now->count || !game.isSelective() || game.k < 5) return;
        now->faintKnown = true;
        int size = squareAt(game.width, 0), seat = pieceOf(now->move) - FIRST;
        short* counts = &faint[now->count * size];
        std::copy(counts - size, counts, counts);
        const std::vector<Step>& steps = tables.lineSteps[now->move];
        for (size_t at = 0, end = steps.size(); at < end; at++) {
            int number = patterns[steps[at].target], change = 0;
            if (steps[at].change & ~number) continue;  // the line was dead before
            const Pattern& pattern = tables.patterns[number];
            if (pattern.missing == 4 && !pattern.dead) change = 1 << 6 * seat;
            if (pattern.missing == 3) change = -(1 << 6 * (seat ^ pattern.dead));
            const Line line = tables.lines[steps[at].target];
            for (int place = 0; place < game.k; place++) counts[line.square(place)] += change;
        }
    }

    // Without gravity: the empty squares that are urgent for a seat, or have been. They are on one
    // of its lines that miss two pieces, or on three that miss three.
    unsigned urgentRows(int column, int seat) const {
        return urgent[column][seat] & ~filled[column];
    }

    // Whether any empty square is on two of the seat's lines that miss two pieces.
    bool hasFork(int seat) const { return now->forks[seat] != 0; }

    // The first square after `last` that is on so many of the seat's lines that miss two pieces.
    int nextOnLines(int seat, int lines, int last) const {
        unsigned later = ~0u << rowOf(last + 1);
        for (int column = columnOf(last + 1); column < game.width; column++, later = ~0u) {
            for (unsigned rows = urgentRows(column, seat) & later; rows; rows &= rows - 1) {
                int square = squareAt(column, lowestBit(rows));
                if (missingTwo(square, seat) >= lines) return square;
            }
        }
        return NO_SQUARE;
    }

    // How many hot squares, up to 2, the seat's piece on this square would make.
    int hotSquaresMade(int square, int seat) const {
        int first = NO_SQUARE;
        const std::vector<Step>& steps = tables.lineSteps[moveOf(square, FIRST + seat)];
        for (size_t at = 0; at < steps.size(); at++) {
            const Pattern& after = patternAfter(steps[at]);
            if (after.hotSeat != seat) continue;
            int made = firstSquare(steps[at], after.empty);
            if (first != NO_SQUARE && made != first) return 2;
            first = made;
        }
        return first != NO_SQUARE;
    }

    // Whether the seat's threat on this square makes a line that still misses two after the block.
    bool threatLeadsOn(int square, int seat) const {
        const std::vector<Step>& steps = tables.lineSteps[moveOf(square, FIRST + seat)];
        int block = NO_SQUARE;
        for (size_t at = 0; block == NO_SQUARE; at++) {
            const Pattern& after = patternAfter(steps[at]);
            if (after.hotSeat == seat) block = firstSquare(steps[at], after.empty);
        }
        for (size_t at = 0; at < steps.size(); at++) {
            const Pattern& after = patternAfter(steps[at]);
            if (after.crossing[seat] != MISSING_TWO) continue;
            int one = firstSquare(steps[at], after.empty);
            int other = firstSquare(steps[at], after.empty & (after.empty - 1));
            if (one != block && other != block) return true;
        }
        return false;
    }

    // Whether the seat's own piece, or a neutral one, on this square would complete its line.
    bool isHot(int square, int seat, bool neutral) const {
        return hot[columnOf(square)][neutral][seat] >> rowOf(square) & 1;
    }

    bool canWin(int seat) const { return now->winningColumns[seat] != 0; }

    // The move with which a seat that canWin() would do so.
    int winningMove(int seat) const {
        int column = lowestBit(now->winningColumns[seat]);
        int square = squareAt(column, lowestBit(winningRows(column, seat)));
        return moveOf(square, isHot(square, seat, false) ? FIRST + seat : int(NEUTRAL));
    }

    bool hasCompleteLine() const {
        for (size_t line = 0; line < patterns.size(); line++) {
            const Pattern& pattern = tables.patterns[patterns[line]];
            if (!pattern.empty && !pattern.dead) return true;
        }
        return false;
    }

    void play(int move) {
        if (!now->tuplesKnow) advanceTuples();
        countFaintLines();
        playUnscored(move);
    }

    // A quicker move, after which evaluate() means nothing until it is undone.
    void playUnscored(int move) {
        int square = squareOf(move), column = columnOf(square);
        now[1] = now[0];
        now++;
        now->trailStart = trailEnd;
        now->move = move;
        now->tuplesKnow = now->tuplesCount = now->faintKnown = false;
        now->count++;
        now->turn ^= 1;
        now->key ^= tables.keys[move];
        now->sum -= scores[crossings[square][0]] + scores[crossings[square][1]];
        for (int seat = 0; seat < 2; seat++) now->forks[seat] -= missingTwo(square, seat) >= 2;
        setBit(filled[column], rowOf(square));
        updateLiveSets(move);
        const std::vector<Step>& steps = tables.lineSteps[move];
        for (size_t at = 0, end = steps.size(); at < end; at++) {
            if (!tables.patterns[patterns[steps[at].target]].dead) updateLine(steps[at]);
        }
        readColumn(column);
    }

    void undo() {
        for (Change* change = trailEnd; change-- != now->trailStart;) *change->place = change->old;
        trailEnd = now->trailStart;
        if (now->tuplesKnow) retractTuples();
        now--;
    }

    // The score for the side to move, in a position where neither side can win at once.
    int evaluate() {
        countTuples();
        Scores sum = now->sum;
        int once = 0, twice = 0;  // the traits that one column has, and that two have
        for (unsigned columns = now->hotColumns; columns; columns &= columns - 1) {
            int index = columnIndex(lowestBit(columns));
            sum += scores[COLUMNS + index];
            twice |= once & tables.columnTraits[index];
            once |= tables.columnTraits[index];
        }
        int phase = (3 * now->count >= game.area()) + (3 * now->count >= 2 * game.area());
        sum += scores[SUMMARIES + (phase << 14 | twice << 7 | once)];
        if (tables.words) {
            sum += scores[PROSPECTS + (countProspects() << 10 | (twice & 31) << 5 | (once & 31))];
        }
        int low = int32_t(sum);
        return now->turn == 0 ? low : -int((sum - low) / HIGH_HALF);
    }

private:
    struct Change {
        int* place;
        int old;
    };

    // The part of a position that is copied for each move, rather than noted on the trail.
    struct Frame {
        Scores sum;  // of the lines, crossings and tuples
        uint64_t key;
        Change* trailStart;
        int count, turn;
        int move;         // the last one
        bool tuplesKnow;  // whether they have taken its steps
        bool tuplesCount;  // whether those steps are in the sum
        bool faintKnown;
        unsigned hotColumns, winningColumns[2];
        int forks[2];  // how many each seat has
    };

    const Scores* scores;
    int filled[MAX_SIDE];        // for each column, a bit for each row
    int hot[MAX_SIDE][2][2];     // likewise: [column][needs a neutral piece][seat]
    int urgent[MAX_SIDE][2];     // likewise: [column][seat]
    int crossings[SQUARES][2];   // the entry of each empty square, for each seat
    std::vector<int> patterns;   // of each line
    std::vector<int> tuples;     // the entry of each
    std::vector<Frame> frames;   // by the count of pieces
    std::vector<short> faint;    // [count of pieces][square]: six bits for each seat
    std::vector<LineSets> live;  // [count of pieces][word]
    std::vector<Change> trail;
    Frame* now;
    Change* trailEnd;

    size_t longestTrail() const {
        size_t length = game.area() + 1;
        for (int move = 0; move < MOVES; move++) length += 10 * tables.lineSteps[move].size();
        return length;
    }

    const Pattern& patternAfter(const Step& step) const {
        return tables.patterns[patterns[step.target] | step.change];
    }

    int firstSquare(const Step& step, unsigned places) const {
        return tables.lines[step.target].square(lowestBit(places));
    }

    void set(int& place, int value) {
        trailEnd->place = &place;
        trailEnd->old = place;
        trailEnd++;
        place = value;
    }

    void setBit(int& place, int bit) { set(place, place | 1 << bit); }

    // Its sums are local, or the compiler would have to store them after each write to the trail.
    void updateCrossings(const Line line, unsigned empty, int seat, int change) {
        Scores gain = 0;
        int forks = 0;
        Change* end = trailEnd;
        for (bool marksUrgent = !game.gravity; empty; empty &= empty - 1) {
            int square = line.square(lowestBit(empty));
            int &entry = crossings[square][seat], before = entry, after = before + change;
            int& rows = urgent[columnOf(square)][seat];
            Change changes[] = {{&entry, before}, {&rows, rows}};
            end[0] = changes[0];
            end[1] = changes[1];
            entry = after;
            gain += scores[after] - scores[before];
            forks += ((after & 4095) >= 2 * MISSING_TWO) - ((before & 4095) >= 2 * MISSING_TWO);
            // The rows are always put on the trail, and sometimes kept there: a branch costs more.
            int marked = (marksUrgent & ((after & 4095) >= 3)) << rowOf(square) & ~rows;
            rows |= marked;
            end += 1 + (marked != 0);
        }
        trailEnd = end;
        now->sum += gain;
        now->forks[seat] += forks;
    }

    // Most positions are scored and then left at once. So tuples take a move's steps only when
    // another move follows it. This adds to the sum what the steps would.
    void countTuples() {
        if (now->tuplesCount) return;
        Scores gain = 0;
        const std::vector<Step>& steps = tables.tupleSteps[now->move];
        for (size_t at = 0, end = steps.size(); at < end; at++) {
            const Scores* entry = &scores[tuples[steps[at].target]];
            gain += entry[steps[at].change] - entry[0];
        }
        now->sum += gain;
        now->tuplesCount = true;
    }

    void advanceTuples() {
        countTuples();
        const std::vector<Step>& steps = tables.tupleSteps[now->move];
        for (size_t at = 0, end = steps.size(); at < end; at++) {
            tuples[steps[at].target] += steps[at].change;
        }
        now->tuplesKnow = true;
    }

    void retractTuples() {
        const std::vector<Step>& steps = tables.tupleSteps[now->move];
        for (size_t at = 0, end = steps.size(); at < end; at++) {
            tuples[steps[at].target] -= steps[at].change;
        }
    }

    void updateLine(const Step& step) {
        const Line& line = tables.lines[step.target];
        int old = patterns[step.target], number = old | step.change;
        const Pattern &before = tables.patterns[old], &after = tables.patterns[number];
        now->sum += scores[line.entries + number] - scores[line.entries + old];
        set(patterns[step.target], number);
        for (int seat = 0; seat < 2; seat++) {
            int change = after.crossing[seat] - before.crossing[seat];
            if (change) updateCrossings(line, after.empty, seat, change);
        }
        if (after.hotSeat >= 0) {
            int square = line.square(lowestBit(after.empty));
            setBit(hot[columnOf(square)][after.needsNeutral][after.hotSeat], rowOf(square));
            readColumn(columnOf(square));
        }
        // In 2-Connect-2, a third piece of one kind also kills a line.
        if (game.neutral && tables.words && after.dead) {
            LineSets& sets = live[now->count * tables.words + step.target / 64];
            sets.of[0] &= ~(uint64_t(1) << step.target % 64);
            sets.of[1] &= ~(uint64_t(1) << step.target % 64);
        }
    }

    void updateLiveSets(int move) {
        for (int word = 0; word < tables.words; word++) {
            LineSets& sets = live[now->count * tables.words + word];
            sets = live[(now->count - 1) * tables.words + word];
            if (pieceOf(move) == NEUTRAL) continue;
            int opponent = SECOND - pieceOf(move);
            sets.of[opponent] &= ~tables.squareLines[word * SQUARES + squareOf(move)].through;
        }
    }

    unsigned hotRows(int column, int seat) const {
        return (hot[column][0][seat] | hot[column][1][seat]) & ~filled[column];
    }

    // A neutral piece that completes a line for both players only ties the game.
    unsigned winningRows(int column, int seat) const {
        unsigned playable = game.gravity ? filled[column] + 1 : ~filled[column];
        unsigned byNeutral = hot[column][1][seat] & ~hot[column][1][1 - seat];
        return (hot[column][0][seat] | byNeutral) & playable;
    }

    // Brings the frame's masks of columns up to date with one column.
    void readColumn(int column) {
        unsigned others = ~(1u << column), isHot = (hotRows(column, 0) | hotRows(column, 1)) != 0;
        now->hotColumns = (now->hotColumns & others) | isHot << column;
        for (int seat = 0; seat < 2; seat++) {
            unsigned wins = winningRows(column, seat) != 0;
            now->winningColumns[seat] = (now->winningColumns[seat] & others) | wins << column;
        }
    }

    // A column is seen from its lowest hot square: four rows up for each seat or, in 2-Connect-2,
    // two rows up for each seat and kind of piece.
    int columnIndex(int column) const {
        int row = lowestBit(hotRows(column, 0) | hotRows(column, 1));
        int drops = std::min(row - rowOf(topOf(column)), 2);
        int rows = game.neutral ? 2 : 4, window = 0;
        for (int part = 0; part * rows < 8; part++) {
            window |= (hot[column][part / 2][part % 2] >> row & ((1 << rows) - 1)) << part * rows;
        }
        return (3 * row + drops) << 8 | window;
    }

    // A prospect is a live line whose empty squares zugzwang would all give to its player. The game
    // never gets past a hot square that zugzwang gives to the opponent. Returns 3 * the first
    // seat's count + the second's, each counted up to 2.
    int countProspects() const {
        int counts[2] = {0, 0};
        for (int word = 0; word < tables.words; word++) {
            const SquareLines* lines = &tables.squareLines[word * SQUARES];
            LineSets left = live[now->count * tables.words + word];
            for (int column = 0; column < game.width; column++) {
                left.of[0] &= ~lines[topOf(column)].withheld.of[0];
                left.of[1] &= ~lines[topOf(column)].withheld.of[1];
            }
            for (unsigned columns = now->hotColumns; columns; columns &= columns - 1) {
                int column = lowestBit(columns);
                for (int seat = 0; seat < 2; seat++) {
                    unsigned lids = (hotRows(column, seat) & tables.rowsGiven[seat]) | 1u << 31;
                    left.of[1 - seat] &= ~lines[squareAt(column, lowestBit(lids))].upward;
                }
            }
            for (int seat = 0; seat < 2; seat++) {
                counts[seat] += (left.of[seat] != 0) + ((left.of[seat] & (left.of[seat] - 1)) != 0);
            }
        }
        return 3 * std::min(counts[0], 2) + std::min(counts[1], 2);
    }
};
