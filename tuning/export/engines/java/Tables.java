import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * Everything that stays the same throughout a game.
 *
 * A position's score is a sum of entries of one table, which holds the tuned weights. There is an
 * entry for
 *
 *   - each line of K squares, by what it holds;
 *   - each empty square, by the lines that cross there and miss two or three pieces;
 *   - each tuple, which is any few squares, by what they hold. Single squares are kept as tuples
 *     too, and so are windows (K + 1 squares with empty ends) and gaps (the drops that fill a line);
 *   - each column, by its hot squares: those where a piece would complete a line;
 *   - a summary of the columns, and the prospects: lines that zugzwang could complete.
 *
 * An entry holds two scores for the first player, so that one addition sums both: the low 32 bits
 * apply when the first player is to move, and the high 32 bits when the second is.
 */
final class Tables {
    // Where each part of the table begins, and what its index is made of. Tuples follow the lines.
    static final int CROSSINGS = 0; // seat, odd row, lines that miss 2, that miss 3
    static final int SUMMARIES = CROSSINGS + (4 << 12); // phase, traits seen twice, seen once
    static final int PROSPECTS = SUMMARIES + (3 << 14); // each seat's count, five of those traits
    static final int COLUMNS = PROSPECTS + (9 << 10); // lowest hot row, drops below, hot squares
    static final int LINES = COLUMNS + Game.MAX_SIDE * 3 * 256; // kind of line, pattern

    // What a line adds to a crossing's index.
    static final int MISSING_TWO = 64, MISSING_THREE = 1;

    final Game game;
    final boolean hasWeights;
    double scale = 1; // how many units of the table make one unit of the weights

    // A line's pattern has a bit for each seat with a piece in it, then one for each filled square.
    final int[] crossing; // what a pattern adds to its owner's crossing, on each empty square
    final boolean[] isHot; // whether one more piece completes it

    // A line's squares are first, first + stride, and so on. Its entries begin at `entry`.
    int lineCount;
    final int[] lineFirst, lineStride, lineEntry;

    // For each move, pairs of numbers: a line and the bits that its pattern gains, or a tuple and
    // what its entry gains.
    final int[][] lineSteps = new int[Game.MOVES][0], tupleSteps = new int[Game.MOVES][0];
    int[] emptyTuples = {}; // each tuple's entry on the empty board
    int[] columnTraits = {}; // for each column entry, seven bits for the summary
    final long[][] scores = new long[2][]; // for each seat of ours: we may defend more in one

    // Sets of lines, in words of 64, by [word * SQUARES + square]: the lines through the square;
    // those through it or a square above it; and of those, for each seat, the lines with such a
    // square that zugzwang denies to the seat.
    int words; // 0 unless prospects have weights
    final long[] through, upward;
    final long[][] withheld;
    final int[] rowsGiven = new int[2]; // to each seat, by zugzwang

    // Random numbers, which add up to a position's key.
    final long[] keys = new long[Game.MOVES];
    Settings settings = Settings.PLAIN;

    Tables(Game game) {
        this.game = game;
        crossing = new int[4 << game.k];
        isHot = new boolean[4 << game.k];
        lineFirst = new int[4 * game.area];
        lineStride = new int[4 * game.area];
        lineEntry = new int[4 * game.area];
        Random random = new Random(0);
        for (int move = 0; move < Game.MOVES; move++) keys[move] = random.nextLong();
        findPatterns();
        for (int[] line : runsOf(game.k)) addLine(line[0], line[1]);
        int chunk = findData();
        hasWeights = chunk >= 0;
        if (hasWeights) {
            read(new Reader(chunk + 1));
        } else {
            countOpenLines();
        }
        through = new long[words * Game.SQUARES];
        upward = new long[words * Game.SQUARES];
        withheld = new long[2][words * Game.SQUARES];
        findZugzwangLines();
    }

    /** The only seat with pieces in a line, or -1. */
    static int ownerOf(int pattern) {
        int seats = pattern & 3;
        return seats == 3 ? -1 : seats - 1;
    }

    /** A bit for each empty square of a line. */
    int emptyOf(int pattern) {
        return ~(pattern >> 2) & ((1 << game.k) - 1);
    }

    int squareOf(int line, int place) {
        return lineFirst[line] + place * lineStride[line];
    }

    private void findPatterns() {
        for (int pattern = 0; pattern < crossing.length; pattern++) {
            if (ownerOf(pattern) < 0) continue;
            int missing = Integer.bitCount(emptyOf(pattern));
            isHot[pattern] = missing == 1;
            if (missing == 2) crossing[pattern] = MISSING_TWO;
            if (missing == 3 && !game.gravity) crossing[pattern] = MISSING_THREE;
        }
    }

    /**
     * The place of the board's name in the data, or -1. A board that has no numbers of its own takes
     * its stand-in's, with the weights that were made for the nearest area.
     */
    private int findData() {
        String name = game.name(), like = "like " + game.standIn().name();
        int nearest = -1;
        double least = 1e9;
        for (int chunk = 0; chunk < Data.TABLES.length; chunk++) {
            if (name.equals(Data.TABLES[chunk])) return chunk;
            if (!like.equals(Data.TABLES[chunk])) continue;
            double area = new Reader(chunk + 1).next();
            double ratio = Math.max(area / game.area, game.area / area);
            if (ratio < least) nearest = chunk;
            least = Math.min(least, ratio);
        }
        return nearest;
    }

    /** Each straight run of squares, as its first square and its stride. */
    private List<int[]> runsOf(int length) {
        List<int[]> runs = new ArrayList<>();
        int reach = length - 1;
        for (int[] way : new int[][] {{1, 0}, {0, 1}, {1, 1}, {-1, 1}}) {
            for (int x = 0; x < game.width; x++) {
                for (int y = 0; y < game.height; y++) {
                    if (!game.contains(x + reach * way[0], y + reach * way[1])) continue;
                    runs.add(new int[] {Game.squareAt(x, y), Game.squareAt(way[0], way[1])});
                }
            }
        }
        return runs;
    }

    /** A run's place in a list by direction, row and ring. Without gravity there is only row 0. */
    private int classOf(int first, int stride, int length) {
        int direction = stride == Game.squareAt(1, 0) ? 0 : stride == Game.squareAt(0, 1) ? 1 : 2;
        int row = game.gravity ? Game.MAX_SIDE * direction + Game.rowOf(first) : direction;
        return 4 * row + game.ringBetween(first, first + (length - 1) * stride);
    }

    private void addTuple(int entry) {
        emptyTuples = Arrays.copyOf(emptyTuples, emptyTuples.length + 1);
        emptyTuples[emptyTuples.length - 1] = entry;
    }

    /** From now on, piece 1 or 2 on this square adds `first` or `second` to the last tuple. */
    private void addSteps(int square, int first, int second) {
        for (int piece = 1; piece <= 2; piece++) {
            int move = Game.moveOf(square, piece), tuple = emptyTuples.length - 1;
            int[] steps = tupleSteps[move];
            if (steps.length == 0 || steps[steps.length - 2] != tuple) {
                steps = tupleSteps[move] = Arrays.copyOf(steps, steps.length + 2);
                steps[steps.length - 2] = tuple;
            }
            steps[steps.length - 1] += piece == 1 ? first : second;
        }
    }

    /** A digit in base 3 for each inner square, and one that counts the filled ends. */
    private void addWindows(int[] entries) {
        for (int[] window : runsOf(game.k + 1)) {
            int first = window[0], stride = window[1], digit = 1;
            addTuple(entries[classOf(first, stride, game.k + 1)]);
            for (int place = 1; place < game.k; place++, digit *= 3) {
                addSteps(first + place * stride, digit, 2 * digit);
            }
            addSteps(first, digit, digit);
            addSteps(first + game.k * stride, digit, digit);
        }
    }

    /** By its piece and, without gravity, its filled neighbors. A stand-in has entries by ring. */
    private void addSquares(int[] entries, boolean byRing) {
        int levels = game.gravity ? 1 : 9;
        for (int cell = 0; cell < game.area; cell++) {
            int x = cell / game.height, y = cell % game.height, square = Game.squareAt(x, y);
            addTuple(entries[byRing ? game.ringBetween(square, square) : cell]);
            addSteps(square, levels, 2 * levels);
            for (int near = 0; near < 9 && !game.gravity; near++) {
                int column = x + near / 3 - 1, row = y + near % 3 - 1;
                if (near == 4 || !game.contains(column, row)) continue;
                addSteps(Game.squareAt(column, row), 1, 1);
            }
        }
    }

    /**
     * By a line's count of each piece, the drops that would fill it, and its playable squares. The
     * drops of vertical lines are numbered after all that other lines can need on this `height`.
     */
    private void addGaps(int firstEntry, int height) {
        int drop = game.k + 1, vertical = (game.k * height + 1) * drop;
        int perPiece = vertical + (height + 1) * drop;
        for (int line = 0; line < lineCount; line++) {
            boolean isVertical = lineStride[line] == Game.squareAt(0, 1);
            addTuple(isVertical ? firstEntry + vertical : firstEntry);
            for (int place = 0; place < game.k; place++) {
                int square = squareOf(line, place), row = Game.rowOf(square);
                for (int down = 0; down <= row && (!isVertical || place == game.k - 1); down++) {
                    emptyTuples[emptyTuples.length - 1] += drop;
                    addSteps(square - down, -drop, -drop);
                }
                if (row == 0) emptyTuples[emptyTuples.length - 1]++;
                if (row > 0) addSteps(square - 1, 1, 1);
                addSteps(square, perPiece * drop - 1, perPiece - 1);
            }
        }
    }

    private void addLine(int first, int stride) {
        lineFirst[lineCount] = first;
        lineStride[lineCount] = stride;
        lineEntry[lineCount] = LINES;
        for (int place = 0; place < game.k; place++) {
            for (int piece = 1; piece <= 2; piece++) {
                int move = Game.moveOf(first + place * stride, piece);
                int[] steps = Arrays.copyOf(lineSteps[move], lineSteps[move].length + 2);
                steps[steps.length - 2] = lineCount;
                steps[steps.length - 1] = 4 << place | piece;
                lineSteps[move] = steps;
            }
        }
        lineCount++;
    }

    private void read(Reader reader) {
        reader.next(); // the area that the weights were made for
        scale = Math.scalb((double) reader.next(), reader.next());
        // Learned tuples come last, in coarser units. The second seat's scores are given as their
        // differences from the first seat's.
        int firstCoarse = reader.next(), unit = reader.next();
        for (int seat = 0; seat < 2; seat++) {
            int[] low = reader.nextList(), high = reader.nextList();
            scores[seat] = seat == 0 ? new long[low.length] : scores[0].clone();
            for (int entry = 0; entry < low.length; entry++) {
                long both = low[entry] + ((long) high[entry] << 32);
                scores[seat][entry] += entry < firstCoarse ? both : both * unit;
            }
        }
        columnTraits = reader.nextList();
        boolean weighsProspects = reader.next() != 0;
        if (weighsProspects) words = (lineCount + 63) / 64;
        int[] entries = reader.nextList(), windows = reader.nextList();
        int[] squares = reader.nextList(), gaps = reader.nextList();
        for (int line = 0; line < lineCount; line++) {
            lineEntry[line] = entries[classOf(lineFirst[line], lineStride[line], game.k)];
        }
        emptyTuples = reader.nextList();
        for (int left = reader.next(); left > 0; left--) {
            int move = reader.next();
            int[] steps = new int[2 * reader.next()];
            for (int at = 0; at < steps.length; at++) steps[at] = reader.next();
            tupleSteps[move] = steps;
        }
        settings = new Settings(reader.nextList());
        // The low bits of a key pick its place in the transposition table. With ck-engine's own,
        // the same positions push each other out, and the two searches agree node for node.
        int[] lowBits = reader.nextList();
        for (int at = 0; at < lowBits.length; at++) {
            int square = Game.squareAt(at / 2 / game.height, at / 2 % game.height);
            int move = Game.moveOf(square, 1 + at % 2);
            keys[move] = keys[move] << 20 | lowBits[at];
        }
        boolean isStandIn = lowBits.length == 0;
        if (windows.length > 0) addWindows(windows);
        if (squares.length > 0) addSquares(squares, isStandIn);
        if (gaps.length > 0 && game.height <= gaps[1]) addGaps(gaps[0], gaps[1]);
        if (isStandIn && !game.gravity && !game.isSelective()) settings = Settings.PLAIN;
    }

    /** For a board without weights: a line of one player's pieces is worth their number squared. */
    private void countOpenLines() {
        scores[0] = scores[1] = new long[LINES + crossing.length];
        for (int pattern = 0; pattern < crossing.length; pattern++) {
            if (ownerOf(pattern) < 0) continue;
            long pieces = Integer.bitCount(pattern >> 2);
            long lead = (ownerOf(pattern) == 0 ? 1 : -1) * pieces * pieces;
            scores[0][LINES + pattern] = lead + (lead << 32);
        }
        columnTraits = new int[LINES - COLUMNS];
    }

    private void findZugzwangLines() {
        for (int row = 0; row < game.height; row++) rowsGiven[game.seatGiven(row)] |= 1 << row;
        for (int line = 0; words > 0 && line < lineCount; line++) {
            long bit = 1L << line % 64;
            for (int place = 0; place < game.k; place++) {
                int square = squareOf(line, place), row = Game.rowOf(square);
                int at = line / 64 * Game.SQUARES + square;
                through[at] |= bit;
                for (int below = at - row; below <= at; below++) {
                    upward[below] |= bit;
                    withheld[1 - game.seatGiven(row)][below] |= bit;
                }
            }
        }
    }
}
