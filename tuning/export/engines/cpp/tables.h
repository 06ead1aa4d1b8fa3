// ================================================================================================
// The tables: everything that stays the same throughout a game
// ================================================================================================
//
// A position's score is a sum of entries of one table, which holds the tuned weights. There is an
// entry for
//
//   - each line of K squares, by what it holds;
//   - each empty square, by the lines that cross there and miss two or three pieces;
//   - each tuple, which is any few squares, by what they hold. Single squares are kept as tuples
//     too, and so are windows (K + 1 squares with empty ends) and gaps (the drops that fill a line);
//   - each column, by its hot squares: those where a piece would complete a line;
//   - a summary of the columns, and the prospects: lines that zugzwang could complete.

// An entry holds two scores for the first player, so that one addition sums both: the low 32 bits
// apply when the first player is to move, and the high 32 bits when the second is.
typedef int64_t Scores;
const int64_t HIGH_HALF = int64_t(1) << 32;

// Where each part of the table begins, and what its index is made of. Tuples follow the lines.
const int CROSSINGS = 0;                        // seat, odd row, lines that miss 2, that miss 3
const int SUMMARIES = CROSSINGS + (4 << 12);    // phase, traits seen twice, traits seen once
const int PROSPECTS = SUMMARIES + (3 << 14);    // each seat's count, five of those traits
const int COLUMNS = PROSPECTS + (9 << 10);      // lowest hot row, drops below it, hot squares
const int LINES = COLUMNS + MAX_SIDE * 3 * 256;  // kind of line, pattern

const int MISSING_TWO = 64, MISSING_THREE = 1;  // what a line adds to a crossing's index

// What a line holds. A pattern's number has a bit for each seat with a piece in the line, then a
// bit for each filled square, then a bit for each neutral piece.
struct Pattern {
    bool live[2];     // whether each seat can still complete the line
    bool dead;        // whether neither can
    int empty;        // a bit for each empty square
    int missing;      // how many those are
    int crossing[2];  // what the line adds to each seat's crossing, on each empty square
    int hotSeat;      // the seat that needs only one more piece, or -1
    bool needsNeutral;
};

struct Line {
    int first, stride;
    int entries;  // where the entries for its patterns begin

    int square(int place) const { return first + place * stride; }
};

// A move adds `change` to the pattern of a line, or to the entry of a tuple.
struct Step {
    int target, change;
};

// For each seat, a set of up to 64 lines. Larger boards take several of these words.
struct LineSets {
    uint64_t of[2];
};

// What zugzwang needs to know about a square, for one word of lines.
struct SquareLines {
    uint64_t through;   // the lines through the square
    uint64_t upward;    // the lines through it, or through a square above it
    LineSets withheld;  // of those, the lines with such a square that zugzwang denies to the seat
};

// The numbers that steer a search, in the order of the data. Scores are in the units of the table.
struct Settings {
    int reduction;  // how far below alpha a move must score to lose one ply; 0 for never
    int lateness;   // what each place in the list of moves adds to that distance
    int razoring;   // how far above beta a move must score to lose one ply; 0 for never
    // The rest are for a selective search, except for `steepness` and `window`.
    int moves, growth;  // how many moves are tried at depth 1, and how many more for 16 plies
    int defenses;       // whether only threats and defenses are tried against a double threat
    int fours;          // how many single threats may lead up to a double threat, at a leaf
    // What a square's priority gains: as the killer, and from each line that misses 2, 3 or 4.
    int killer, attack2, attack3, block2, block3, attack4, block4;
    int steepness;  // the percentage by which that distance below alpha grows with each ply
    int window;     // how near the last iteration's score the next is expected; 0 for anywhere
    int threes;     // what is taken from that distance for a move that makes a three
    int blocks;     // whether a forced block costs no depth
    int recall;     // whether the table corrects the score by which a move is reduced
    int doubt;      // the percentage of its depth that a position loses without a move in the table
    int history;    // the weight of a square's merit in its priority
};

// Those of a search to a fixed depth, and of a board without weights.
const Settings PLAIN = {0, 0, 0, 9, 0, 0, 1, 0, 80, 15, 64, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0};

extern const char* const TABLES[];

// Reads the numbers in TABLES. They are in base 26, lowest digit first, with the last digit as a
// capital. 0, 1, 2, 3, 4... stand for 0, -1, 1, -2, 2...
class Reader {
public:
    explicit Reader(const char* const* firstChunk) : chunk(firstChunk), at(*firstChunk) {}

    int next() {
        int64_t number = 0;
        for (int64_t place = 1;; place *= 26) {
            if (!*at) at = *++chunk;
            char letter = *at++;
            number += place * (letter - (letter >= 'a' ? 'a' : 'A'));
            if (letter < 'a') return int(number % 2 ? -(number + 1) / 2 : number / 2);
        }
    }

    // The numbers begin with an area, which this passes over, and then the scale.
    double nextScale() {
        next();
        double whole = next();
        return std::ldexp(whole, next());
    }

    // A second series says, for each block of 32 numbers, how many blocks back its original is.
    std::vector<int> nextList() {
        std::vector<int> list = nextSeries(), distances = nextSeries();
        for (size_t place = 0; place < 32 * distances.size(); place++) {
            list[place] = list[place - 32 * distances[place / 32]];
        }
        return list;
    }

private:
    const char* const* chunk;
    const char* at;

    // A series begins with its length. Each 0 in it is followed by how many zeros it stands for.
    std::vector<int> nextSeries() {
        std::vector<int> series(next());
        for (size_t place = 0; place < series.size();) {
            series[place] = next();
            place += series[place] ? 1 : next();
        }
        return series;
    }
};

// The first chunk of a board's numbers, or 0 if there are none. A board that has none of its own
// takes its stand-in's, with the weights that were made for the nearest area.
inline const char* const* dataFor(const Game& game) {
    const std::string name = game.name(), like = "like " + game.standIn().name();
    const char* const* nearest = 0;
    double least = 1e9;
    for (const char* const* chunk = TABLES; *chunk; chunk++) {
        if (name == *chunk) return chunk + 1;
        if (like != *chunk) continue;
        double area = Reader(chunk + 1).next();
        double ratio = std::max(area / game.area(), game.area() / area);
        if (ratio < least) nearest = chunk + 1;
        least = std::min(least, ratio);
    }
    return nearest;
}

// How many units of a board's table make one unit of its weights.
inline double scaleOf(const Game& game) {
    return dataFor(game) ? Reader(dataFor(game)).nextScale() : 1;
}

struct Tables {
    Game game;
    bool hasWeights;
    std::vector<Pattern> patterns;
    std::vector<Line> lines;
    std::vector<Step> lineSteps[MOVES], tupleSteps[MOVES];
    std::vector<int> emptyTuples;   // each tuple's entry on the empty board
    std::vector<int> columnTraits;  // for each column entry, seven bits for the summary
    std::vector<Scores> scores[2];  // for each seat of the engine: it may defend more in one
    int words;                      // of lines; 0 unless prospects have weights
    std::vector<SquareLines> squareLines;  // [word][square]
    unsigned rowsGiven[2];                 // to each seat, by zugzwang
    uint64_t keys[MOVES];                  // random numbers, which add up to a position's key
    Settings settings;

    explicit Tables(const Game& rules) : game(rules), words(0), settings(PLAIN) {
        drawKeys();
        findPatterns();
        std::vector<Line> found = runsOf(game.k);
        for (size_t line = 0; line < found.size(); line++) addLine(found[line]);
        hasWeights = dataFor(game) != 0;
        if (hasWeights) {
            read(Reader(dataFor(game)));
        } else {
            countOpenLines();
        }
        findZugzwangLines();
    }

private:
    void findPatterns() {
        patterns.resize(4 << (game.neutral ? 2 * game.k : game.k));
        for (int number = 0; number < int(patterns.size()); number++) {
            Pattern& pattern = patterns[number];
            pattern.empty = ~(number >> 2) & ((1 << game.k) - 1);
            int missing = countBits(pattern.empty), neutrals = countBits(number >> (2 + game.k));
            bool threeAlike = game.neutral && (neutrals > 2 || game.k - missing - neutrals > 2);
            pattern.missing = missing;
            pattern.hotSeat = -1;
            pattern.needsNeutral = neutrals == 1;
            for (int seat = 0; seat < 2; seat++) {
                pattern.live[seat] = !(number >> (1 - seat) & 1) && !threeAlike;
                pattern.crossing[seat] = 0;
                if (!pattern.live[seat] || missing == game.k) continue;
                if (missing == 1) pattern.hotSeat = seat;
                if (missing == 2) pattern.crossing[seat] = MISSING_TWO;
                if (missing == 3 && !game.gravity) pattern.crossing[seat] = MISSING_THREE;
            }
            pattern.dead = !pattern.live[0] && !pattern.live[1];
        }
    }

    std::vector<Line> runsOf(int length) const {
        const int across[] = {1, 0, 1, -1}, up[] = {0, 1, 1, 1}, reach = length - 1;
        std::vector<Line> runs;
        for (int way = 0; way < 4; way++) {
            for (int x = 0; x < game.width; x++) {
                for (int y = 0; y < game.height; y++) {
                    if (!game.contains(x + reach * across[way], y + reach * up[way])) continue;
                    Line line = {squareAt(x, y), squareAt(across[way], up[way]), LINES};
                    runs.push_back(line);
                }
            }
        }
        return runs;
    }

    // A run's place in a list by direction, row and ring. Without gravity there is only row 0.
    int classOf(const Line& run, int length) const {
        int direction = run.stride == squareAt(1, 0) ? 0 : run.stride == squareAt(0, 1) ? 1 : 2;
        int row = game.gravity ? MAX_SIDE * direction + rowOf(run.first) : direction;
        return 4 * row + game.ringBetween(run.first, run.square(length - 1));
    }

    // From now on, the piece on this square adds `change` to the last tuple's entry.
    void addStep(int square, int piece, int change) {
        std::vector<Step>& steps = tupleSteps[moveOf(square, piece)];
        Step step = {int(emptyTuples.size()) - 1, 0};
        if (steps.empty() || steps.back().target != step.target) steps.push_back(step);
        steps.back().change += change;
    }

    // The same for any piece, which adds `perPiece` times its number besides.
    void addSteps(int square, int change, int perPiece = 0) {
        for (int piece = FIRST; piece <= (game.neutral ? NEUTRAL : SECOND); piece++) {
            addStep(square, piece, change + piece * perPiece);
        }
    }

    // A digit in base 3 for each inner square, and one that counts the filled ends.
    void addWindows(const std::vector<int>& entries) {
        std::vector<Line> windows = runsOf(game.k + 1);
        for (size_t at = 0; at < windows.size(); at++) {
            emptyTuples.push_back(entries[classOf(windows[at], game.k + 1)]);
            int digit = 1;
            for (int place = 1; place < game.k; place++, digit *= 3) {
                addSteps(windows[at].square(place), 0, digit);
            }
            addSteps(windows[at].first, digit);
            addSteps(windows[at].square(game.k), digit);
        }
    }

    // By its piece and, without gravity, its filled neighbors. A stand-in has entries by ring.
    void addSquares(const std::vector<int>& entries, bool byRing) {
        for (int cell = 0; cell < game.area(); cell++) {
            int x = cell / game.height, y = cell % game.height, square = squareAt(x, y);
            emptyTuples.push_back(entries[byRing ? game.ringBetween(square, square) : cell]);
            addSteps(square, 0, game.gravity ? 1 : 9);
            for (int near = 0; near < 9 && !game.gravity; near++) {
                int column = x + near / 3 - 1, row = y + near % 3 - 1;
                if (near != 4 && game.contains(column, row)) addSteps(squareAt(column, row), 1);
            }
        }
    }

    // By a line's count of each piece, the drops that would fill it, and its playable squares. The
    // drops of vertical lines are numbered after all that other lines can need on this `height`.
    void addGaps(int firstEntry, int height) {
        const int drop = game.k + 1, vertical = (game.k * height + 1) * drop;
        for (size_t at = 0; at < lines.size(); at++) {
            bool isVertical = lines[at].stride == squareAt(0, 1);
            emptyTuples.push_back(firstEntry + isVertical * vertical);
            for (int place = 0; place < game.k; place++) {
                int square = lines[at].square(place), row = rowOf(square);
                for (int down = 0; down <= row && (!isVertical || place == game.k - 1); down++) {
                    emptyTuples.back() += drop;
                    addSteps(square - down, -drop);
                }
                if (row == 0) emptyTuples.back()++;
                if (row > 0) addSteps(square - 1, 1);
                addSteps(square, -1);
                int count = vertical + (height + 1) * drop;
                for (int piece = game.neutral ? NEUTRAL : SECOND; piece; piece--, count *= drop) {
                    addStep(square, piece, count);
                }
            }
        }
    }

    void addLine(const Line& line) {
        for (int place = 0; place < game.k; place++) {
            for (int piece = FIRST; piece <= (game.neutral ? NEUTRAL : SECOND); piece++) {
                int filled = 4 << place;
                Step step = {int(lines.size()), filled | (piece == NEUTRAL ? filled << 4 : piece)};
                lineSteps[moveOf(line.square(place), piece)].push_back(step);
            }
        }
        lines.push_back(line);
    }

    void read(Reader reader) {
        reader.nextScale();
        // Learned tuples come last, in coarser units. The second seat's scores are given as their
        // differences from the first seat's.
        size_t firstCoarse = reader.next();
        int unit = reader.next();
        for (int seat = 0; seat < 2; seat++) {
            std::vector<int> low = reader.nextList(), high = reader.nextList();
            scores[seat] = scores[0];
            scores[seat].resize(low.size());
            for (size_t entry = 0; entry < low.size(); entry++) {
                Scores both = low[entry] + high[entry] * HIGH_HALF;
                scores[seat][entry] += entry < firstCoarse ? both : both * unit;
            }
        }
        columnTraits = reader.nextList();
        bool weighsProspects = reader.next() != 0;
        if (weighsProspects) words = (int(lines.size()) + 63) / 64;
        std::vector<int> entries = reader.nextList(), windows = reader.nextList();
        std::vector<int> squares = reader.nextList(), gaps = reader.nextList();
        for (size_t line = 0; line < lines.size(); line++) {
            lines[line].entries = entries[classOf(lines[line], game.k)];
        }
        emptyTuples = reader.nextList();
        for (int left = reader.next(); left > 0; left--) {
            std::vector<Step>& steps = tupleSteps[reader.next()];
            steps.resize(reader.next());
            for (size_t at = 0; at < steps.size(); at++) {
                steps[at].target = reader.next();
                steps[at].change = reader.next();
            }
        }
        std::memcpy(&settings, &reader.nextList()[0], sizeof settings);
        // The low bits of a key pick its place in the transposition table. With ck-engine's own,
        // the same positions push each other out, and the two searches agree node for node.
        std::vector<int> lowBits = reader.nextList();
        for (size_t at = 0; at < lowBits.size(); at++) {
            int kinds = game.neutral ? 3 : 2, cell = int(at) / kinds;
            int move = moveOf(squareAt(cell / game.height, cell % game.height), 1 + at % kinds);
            keys[move] = keys[move] << 20 | lowBits[at];
        }
        bool isStandIn = lowBits.empty();
        if (!windows.empty()) addWindows(windows);
        if (!squares.empty()) addSquares(squares, isStandIn);
        if (!gaps.empty() && game.height <= gaps[1]) addGaps(gaps[0], gaps[1]);
        if (isStandIn && !game.gravity && !game.isSelective()) settings = PLAIN;
    }

    // For a board without weights: each line that a player can still complete is worth the square
    // of the number of pieces in it.
    void countOpenLines() {
        scores[0].resize(LINES + patterns.size());
        for (size_t number = 0; number < patterns.size(); number++) {
            const Pattern& pattern = patterns[number];
            int pieces = game.k - countBits(pattern.empty);
            int lead = (pattern.live[0] - pattern.live[1]) * pieces * pieces;
            scores[0][LINES + number] = lead + lead * HIGH_HALF;
        }
        scores[1] = scores[0];
        columnTraits.resize(LINES - COLUMNS);
    }

    void findZugzwangLines() {
        rowsGiven[0] = rowsGiven[1] = 0;
        for (int row = 0; row < game.height; row++) rowsGiven[game.seatGiven(row)] |= 1u << row;
        squareLines.resize(words * SQUARES);
        for (int number = 0; words && number < int(lines.size()); number++) {
            SquareLines* word = &squareLines[number / 64 * SQUARES];
            uint64_t bit = uint64_t(1) << number % 64;
            for (int place = 0; place < game.k; place++) {
                int square = lines[number].square(place);
                word[square].through |= bit;
                for (int below = square - rowOf(square); below <= square; below++) {
                    word[below].upward |= bit;
                    word[below].withheld.of[1 - game.seatGiven(rowOf(square))] |= bit;
                }
            }
        }
    }

    void drawKeys() {
        uint64_t bits = 1;
        for (int move = 0; move < MOVES; move++) {
            bits = (bits ^ bits >> 29) * (uint64_t(0xBF58476D) << 32 | 0x1CE4E5B9) + 1;
            keys[move] = bits ^ bits >> 32;
        }
    }
};
