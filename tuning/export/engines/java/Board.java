/**
 * Makes moves, takes them back, and scores the position.
 *
 * A move changes only the lines, crossings and tuples that it touches, and adds the differences of
 * their entries to a running sum. To undo it, tuples take their steps back, and all else is
 * restored from a trail of changes.
 */
final class Board {
    static final int URGENT = 9; // one line that misses two pieces, or three lines that miss three

    // The parts of `state`.
    private static final int FILLED = 0; // for each column, a bit for each row
    private static final int HOT = FILLED + 32; // likewise, by [2 * column + seat]
    private static final int URGENT_ROWS = HOT + 64; // likewise
    private static final int FORKS = URGENT_ROWS + 64; // how many each seat has
    private static final int CROSSING = FORKS + 2; // an entry, by [2 * square + seat]
    private static final int PATTERN = CROSSING + 2 * Game.SQUARES; // of each line

    /** The part of a position that is copied for each move, rather than noted on the trail. */
    private static final class Frame {
        long sum; // of the lines, crossings and tuples
        long key;
        int trailStart;
        int move; // the last one
        boolean tuplesKnow; // whether they have taken its steps
        short[] faint; // without gravity, by square: six bits for each seat
        boolean faintKnown;
        int hotColumns;
        long winningColumns; // the first seat's in the low 32 bits, the second's in the high
    }

    final Tables tables;
    final Game game;
    int count; // of pieces

    private final long[] scores;
    private final int[] state;
    private final int[] tuples; // the entry of each
    private final int[] trail; // pairs of a place in `state` and its old value
    private int trailEnd;
    private final Frame[] frames; // by the count of pieces
    private Frame now;
    private final long[][] live; // each seat's live lines, by [count of pieces * words + word]

    /** An empty board, scored for the engine in `seat`. */
    Board(Tables tables, int seat) {
        this.tables = tables;
        game = tables.game;
        scores = tables.scores[seat];
        state = new int[PATTERN + tables.lineCount];
        tuples = tables.emptyTuples.clone();
        trail = new int[longestTrail()];
        live = new long[2][(game.area + 1) * tables.words];
        frames = new Frame[game.area + 1];
        for (int at = 0; at < frames.length; at++) {
            frames[at] = new Frame();
            if (!game.gravity) frames[at].faint = new short[Game.squareAt(game.width, 0)];
        }
        now = frames[0];
        now.key = tables.keys[Game.moveOf(seat, 0)];
        for (int square = 0; square < Game.SQUARES; square++) {
            if (!game.contains(Game.columnOf(square), Game.rowOf(square))) continue;
            int odd = game.isOdd(Game.rowOf(square)) ? 1 : 0;
            start(CROSSING + 2 * square, Tables.CROSSINGS + (odd << 12));
            start(CROSSING + 2 * square + 1, Tables.CROSSINGS + (1 << 13 | odd << 12));
        }
        for (int entry : tuples) now.sum += scores[entry];
        for (int line = 0; line < tables.lineCount; line++) {
            now.sum += scores[tables.lineEntry[line]];
            for (int side = 0; tables.words > 0 && side < 2; side++) {
                live[side][line / 64] |= 1L << line % 64;
            }
        }
    }

    int turn() { return count & 1; }
    long key() { return now.key; }
    long keyAfter(int move) { return now.key ^ tables.keys[move]; }
    int filledRows(int column) { return state[FILLED + column]; }
    int topOf(int column) { return Game.squareAt(column, Integer.bitCount(filledRows(column))); }

    // How many of a seat's lines through an empty square miss two pieces, three or four.
    int missingTwo(int square, int seat) { return state[CROSSING + 2 * square + seat] >> 6 & 63; }
    int missingThree(int square, int seat) { return state[CROSSING + 2 * square + seat] & 63; }
    int missingFour(int square, int seat) { return now.faint[square] >> 6 * seat & 63; }

    /**
     * A faint line holds a piece and misses four. A move changes many, and only the ordering of
     * moves needs them, so they are counted once there is a next move to find or to make.
     */
    void countFaintLines() {
        if (now.faintKnown || count == 0 || !game.isSelective() || game.k < 5) return;
        now.faintKnown = true;
        short[] counts = now.faint;
        System.arraycopy(frames[count - 1].faint, 0, counts, 0, counts.length);
        int seat = Game.pieceOf(now.move) - 1;
        int[] steps = tables.lineSteps[now.move];
        for (int at = 0; at < steps.length; at += 2) {
            int line = steps[at], pattern = state[PATTERN + line], change = 0;
            if ((steps[at + 1] & ~pattern) != 0) continue; // the line was dead before
            int missing = Integer.bitCount(tables.emptyOf(pattern));
            boolean isDead = (pattern & 3) == 3;
            if (missing == 4 && !isDead) change = 1 << 6 * seat;
            if (missing == 3) change = -(1 << 6 * (isDead ? 1 - seat : seat));
            for (int place = 0; place < game.k; place++) {
                counts[tables.squareOf(line, place)] += change;
            }
        }
    }

    int urgency(int square, int seat) {
        return 16 * missingTwo(square, seat) + 3 * missingThree(square, seat);
    }

    /** Without gravity: the empty squares that are URGENT for a seat, or have been. */
    int urgentRows(int column, int seat) {
        return state[URGENT_ROWS + 2 * column + seat] & ~filledRows(column);
    }

    /** Whether any empty square is on two of the seat's lines that miss two pieces. */
    boolean hasFork(int seat) { return state[FORKS + seat] != 0; }

    /** The first square after `last` that is on so many of the seat's lines that miss two. */
    int nextOnLines(int seat, int lines, int last) {
        int later = -1 << Game.rowOf(last + 1);
        for (int column = Game.columnOf(last + 1); column < game.width; column++, later = -1) {
            for (int rows = urgentRows(column, seat) & later; rows != 0; rows &= rows - 1) {
                int square = Game.squareAt(column, Integer.numberOfTrailingZeros(rows));
                if (missingTwo(square, seat) >= lines) return square;
            }
        }
        return Game.NO_SQUARE;
    }

    /** How many hot squares, up to 2, the seat's piece on this square would make. */
    int hotSquaresMade(int square, int seat) {
        int first = Game.NO_SQUARE;
        int[] steps = tables.lineSteps[Game.moveOf(square, 1 + seat)];
        for (int at = 0; at < steps.length; at += 2) {
            int line = steps[at], after = state[PATTERN + line] | steps[at + 1];
            if (!tables.isHot[after]) continue;
            int made = firstSquare(line, tables.emptyOf(after));
            if (first != Game.NO_SQUARE && made != first) return 2;
            first = made;
        }
        return first == Game.NO_SQUARE ? 0 : 1;
    }

    /** Whether the seat's threat here makes a line that still misses two after the block. */
    boolean threatLeadsOn(int square, int seat) {
        int[] steps = tables.lineSteps[Game.moveOf(square, 1 + seat)];
        int block = Game.NO_SQUARE;
        for (int at = 0; block == Game.NO_SQUARE; at += 2) {
            int after = state[PATTERN + steps[at]] | steps[at + 1];
            if (tables.isHot[after]) block = firstSquare(steps[at], tables.emptyOf(after));
        }
        for (int at = 0; at < steps.length; at += 2) {
            int line = steps[at], after = state[PATTERN + line] | steps[at + 1];
            if (tables.crossing[after] != Tables.MISSING_TWO) continue;
            int empty = tables.emptyOf(after), other = firstSquare(line, empty & empty - 1);
            if (firstSquare(line, empty) != block && other != block) return true;
        }
        return false;
    }

    private int firstSquare(int line, int places) {
        return tables.squareOf(line, Integer.numberOfTrailingZeros(places));
    }

    /** Whether the seat's piece on this square would complete a line. */
    boolean isHot(int square, int seat) {
        return (state[HOT + 2 * Game.columnOf(square) + seat] >> Game.rowOf(square) & 1) != 0;
    }

    boolean isQuiet() { return now.winningColumns == 0; }
    boolean canWin(int seat) { return (int) (now.winningColumns >> 32 * seat) != 0; }

    /** The square on which a seat that canWin() would do so. */
    int winningSquare(int seat) {
        int column = Long.numberOfTrailingZeros(now.winningColumns >> 32 * seat);
        return Game.squareAt(column, Integer.numberOfTrailingZeros(hotRows(column, seat)));
    }

    void play(int move) {
        if (!now.tuplesKnow) advanceTuples();
        countFaintLines();
        playUnscored(move);
    }

    /** A quicker move, after which evaluate() means nothing until it is undone. */
    void playUnscored(int move) {
        int square = Game.squareOf(move), column = Game.columnOf(square);
        Frame before = now;
        now = frames[++count];
        now.sum = before.sum - scores[state[CROSSING + 2 * square]]
                - scores[state[CROSSING + 2 * square + 1]];
        now.key = before.key ^ tables.keys[move];
        now.trailStart = trailEnd;
        now.move = move;
        now.tuplesKnow = now.faintKnown = false;
        now.hotColumns = before.hotColumns;
        now.winningColumns = before.winningColumns;
        for (int seat = 0; seat < 2; seat++) {
            if (missingTwo(square, seat) >= 2) set(FORKS + seat, state[FORKS + seat] - 1);
        }
        setBit(FILLED + column, Game.rowOf(square));
        updateLiveSets(square, Game.pieceOf(move) - 1);
        int[] steps = tables.lineSteps[move];
        for (int at = 0; at < steps.length; at += 2) updateLine(steps[at], steps[at + 1]);
        readColumn(column);
    }

    void undo() {
        for (int at = trailEnd - 2; at >= now.trailStart; at -= 2) state[trail[at]] = trail[at + 1];
        trailEnd = now.trailStart;
        if (now.tuplesKnow) retractTuples();
        now = frames[--count];
    }

    /** The score for the side to move, in a position where neither side can win at once. */
    int evaluate() {
        long sum = now.tuplesKnow ? now.sum : now.sum + tupleGain();
        int once = 0, twice = 0; // the traits that one column has, and that two have
        for (int columns = now.hotColumns; columns != 0; columns &= columns - 1) {
            int index = columnIndex(Integer.numberOfTrailingZeros(columns));
            sum += scores[Tables.COLUMNS + index];
            twice |= once & tables.columnTraits[index];
            once |= tables.columnTraits[index];
        }
        int phase = 3 * count / game.area;
        sum += scores[Tables.SUMMARIES + (phase << 14 | twice << 7 | once)];
        if (tables.words > 0) {
            int prospects = 3 * countProspects(0) + countProspects(1);
            sum += scores[Tables.PROSPECTS + (prospects << 10 | (twice & 31) << 5 | once & 31)];
        }
        int low = (int) sum;
        return turn() == 0 ? low : -(int) (sum - low >> 32);
    }

    private int longestTrail() {
        int length = 6 * game.area;
        for (int[] steps : tables.lineSteps) length += 10 * steps.length;
        return length;
    }

    private void start(int place, int entry) {
        state[place] = entry;
        now.sum += scores[entry];
    }

    private void set(int place, int value) {
        trail[trailEnd] = place;
        trail[trailEnd + 1] = state[place];
        trailEnd += 2;
        state[place] = value;
    }

    private void setBit(int place, int bit) {
        set(place, state[place] | 1 << bit);
    }

    private void moveEntry(int place, int change) {
        int entry = state[place];
        now.sum += scores[entry + change] - scores[entry];
        set(place, entry + change);
    }

    // Most positions are scored and then left at once. So tuples take a move's steps only when
    // another move follows it. This is what the steps would add to the sum.
    private long tupleGain() {
        long gain = 0;
        int[] steps = tables.tupleSteps[now.move];
        for (int at = 0; at < steps.length; at += 2) {
            int entry = tuples[steps[at]];
            gain += scores[entry + steps[at + 1]] - scores[entry];
        }
        return gain;
    }

    private void advanceTuples() {
        long sum = now.sum;
        int[] steps = tables.tupleSteps[now.move];
        for (int at = 0; at < steps.length; at += 2) {
            int before = tuples[steps[at]], after = before + steps[at + 1];
            sum += scores[after] - scores[before];
            tuples[steps[at]] = after;
        }
        now.sum = sum;
        now.tuplesKnow = true;
    }

    private void retractTuples() {
        int[] steps = tables.tupleSteps[now.move];
        for (int at = 0; at < steps.length; at += 2) tuples[steps[at]] -= steps[at + 1];
    }

    private void updateLine(int line, int bits) {
        int before = state[PATTERN + line], after = before | bits, entry = tables.lineEntry[line];
        if ((before & 3) == 3) return; // it holds both players' pieces, and never scores again
        now.sum += scores[entry + after] - scores[entry + before];
        set(PATTERN + line, after);
        int change = tables.crossing[after] - tables.crossing[before];
        if (change != 0) {
            int owner = Math.max(Tables.ownerOf(before), Tables.ownerOf(after));
            for (int empty = tables.emptyOf(after); empty != 0; empty &= empty - 1) {
                cross(tables.squareOf(line, Integer.numberOfTrailingZeros(empty)), owner, change);
            }
        }
        if (tables.isHot[after]) {
            int place = Integer.numberOfTrailingZeros(tables.emptyOf(after));
            int square = tables.squareOf(line, place), column = Game.columnOf(square);
            setBit(HOT + 2 * column + Tables.ownerOf(after), Game.rowOf(square));
            readColumn(column);
        }
    }

    private void cross(int square, int seat, int change) {
        boolean wasFork = missingTwo(square, seat) >= 2;
        moveEntry(CROSSING + 2 * square + seat, change);
        if (wasFork != missingTwo(square, seat) >= 2) {
            set(FORKS + seat, state[FORKS + seat] + (wasFork ? -1 : 1));
        }
        if (!game.gravity && urgency(square, seat) >= URGENT) {
            setBit(URGENT_ROWS + 2 * Game.columnOf(square) + seat, Game.rowOf(square));
        }
    }

    private void updateLiveSets(int square, int seat) {
        for (int word = 0; word < tables.words; word++) {
            int at = count * tables.words + word;
            long through = tables.through[word * Game.SQUARES + square];
            live[seat][at] = live[seat][at - tables.words];
            live[1 - seat][at] = live[1 - seat][at - tables.words] & ~through;
        }
    }

    private int hotRows(int column, int seat) {
        return state[HOT + 2 * column + seat] & ~filledRows(column);
    }

    /** Brings the frame's masks of columns up to date with one column. */
    private void readColumn(int column) {
        int first = hotRows(column, 0), second = hotRows(column, 1);
        int playable = game.gravity ? filledRows(column) + 1 : ~filledRows(column);
        now.hotColumns &= ~(1 << column);
        now.winningColumns &= ~(1L << column | 1L << 32 + column);
        if ((first | second) == 0) return;
        now.hotColumns |= 1 << column;
        if ((first & playable) != 0) now.winningColumns |= 1L << column;
        if ((second & playable) != 0) now.winningColumns |= 1L << 32 + column;
    }

    /** A column is seen from its lowest hot square, four rows up for each seat. */
    private int columnIndex(int column) {
        int first = hotRows(column, 0), second = hotRows(column, 1);
        int row = Integer.numberOfTrailingZeros(first | second);
        int drops = Math.min(row - Game.rowOf(topOf(column)), 2);
        return (3 * row + drops) << 8 | (second >> row & 15) << 4 | first >> row & 15;
    }

    // A prospect is a live line whose empty squares zugzwang would all give to its player. The game
    // never gets past a hot square that zugzwang gives to the opponent. They are counted up to 2.
    private int countProspects(int seat) {
        int prospects = 0;
        long[] withheld = tables.withheld[seat];
        for (int word = 0; word < tables.words && prospects < 2; word++) {
            int at = word * Game.SQUARES;
            long left = live[seat][count * tables.words + word];
            for (int column = 0; column < game.width; column++) {
                left &= ~withheld[at + topOf(column)];
            }
            for (int columns = now.hotColumns; columns != 0; columns &= columns - 1) {
                int column = Integer.numberOfTrailingZeros(columns);
                int lids = hotRows(column, 1 - seat) & tables.rowsGiven[1 - seat] | 1 << 31;
                int lid = Game.squareAt(column, Integer.numberOfTrailingZeros(lids));
                left &= ~tables.upward[at + lid];
            }
            prospects += Long.bitCount(left);
        }
        return Math.min(prospects, 2);
    }
}
