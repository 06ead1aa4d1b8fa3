// ================================================================================================
// The search: negamax with alpha-beta pruning, deepened one move at a time
// ================================================================================================

// A win scores WIN minus the pieces on the board, so sooner is better. No evaluation comes near it.
const int WIN = 1 << 30;
const int BEYOND = WIN + 1;

// Even if a busy machine has eaten all its time, a search gets a few milliseconds' worth of nodes.
const int LEAST_NODES = 4096;
const int SELECTED_MOVES = 9;  // how many a selective search tries, below the root

// Wall time, which is what a judge measures.
inline double milliseconds() {
#ifdef _WIN32
    return 1000.0 * std::clock() / CLOCKS_PER_SEC;
#else
    timeval time;
    gettimeofday(&time, 0);
    return 1000.0 * time.tv_sec + time.tv_usec / 1000.0;
#endif
}

// A search ends at whichever comes first. `deadline` is a value of milliseconds().
struct Limit {
    int depth;
    double nodes, deadline;
};

struct Result {
    int move, score, depth;
    int64_t nodes;
};

// The transposition table: what earlier searches found out about a position.
class Memory {
public:
    struct Entry {
        uint64_t key;
        int score;
        short move;
        unsigned char depth, bound;
    };
    enum Bound { AT_LEAST = 1, AT_MOST = 2, EXACT = 3 };

    // Unlike a vector, calloc() takes no time until the memory is used.
    Memory() : entries(static_cast<Entry*>(std::calloc(SIZE, sizeof(Entry)))) {
        if (!entries) throw std::runtime_error("out of memory");
    }
    ~Memory() { std::free(entries); }

    Entry& at(uint64_t key) { return entries[key % SIZE]; }

    // The table is too large for the processor's cache, so it pays to ask for an entry early.
#ifdef __GNUC__
    void expect(uint64_t key) { __builtin_prefetch(&at(key)); }
#else
    void expect(uint64_t) {}
#endif

private:
    enum { SIZE = 1 << 20 };
    Entry* entries;
};

class Search {
public:
    Search(Board& position, Memory& table, const Limit& given)
        : board(position), memory(table), limit(given), nodes(0), stopped(false),
          killers(position.game.area(), NO_MOVE), leaves(LEAVES) {}

    Result run() {
        std::vector<RootMove> moves = listRootMoves();
        Result result = {moves[0].move, 0, 0, 0};
        int lastDepth = std::min(limit.depth, board.game.area() - board.count());
        for (int depth = 1; depth <= lastDepth; depth++) {
            // The best move so far is searched first. So even in an unfinished iteration, a move
            // that beats it is the better one.
            int best = -BEYOND;
            for (size_t at = 0; at < moves.size(); at++) {
                moves[at].score = tryMove(moves[at].move, depth, best, BEYOND, at > 0);
                if (stopped) break;
                if (moves[at].score > best) {
                    best = moves[at].score;
                    result.move = moves[at].move;
                }
            }
            if (stopped) break;
            result.score = best;
            result.depth = depth;
            // A game that ends within the depth searched cannot look any different deeper down.
            if (std::abs(best) >= WIN - board.count() - depth) break;
            std::stable_sort(moves.begin(), moves.end());
        }
        result.nodes = nodes;
        return result;
    }

private:
    struct RootMove {
        int move, score;
        bool operator<(const RootMove& other) const { return score > other.score; }
    };

    // A recent evaluation. Another order of the same moves leads to about one leaf in four.
    struct Leaf {
        uint64_t key;
        int score;
    };

    enum { FIRST_PRIORITY = 1 << 17, KILLER_PRIORITY = 20, LEAVES = 2048 };

    Board& board;
    Memory& memory;
    const Limit limit;
    int64_t nodes;
    bool stopped;
    std::vector<int> killers;  // by the count of pieces: the move that last caused a cutoff
    std::vector<Leaf> leaves;

    // Wins and blocks come first, so that even a search stopped at once plays sensibly.
    std::vector<RootMove> listRootMoves() const {
        int me = board.turn();
        MoveList list(board, false);
        if (board.canWin(me)) {
            list.favor(board.winningMove(me), FIRST_PRIORITY);
        } else if (board.canWin(1 - me)) {
            list.favor(moveOf(squareOf(board.winningMove(1 - me)), FIRST + me), FIRST_PRIORITY);
        }
        std::vector<RootMove> moves(list.size());
        for (size_t at = 0; at < moves.size(); at++) moves[at].move = list.takeBest();
        return moves;
    }

    // The mover's score after `move`. A move that is `doubtful` is first searched with an empty
    // window, which cheaply asks whether it beats alpha at all.
    int tryMove(int move, int depth, int alpha, int beta, bool doubtful) {
        if (++nodes % 256 == 0) {
            if (nodes >= limit.nodes) stopped = true;
            if (nodes >= LEAST_NODES && milliseconds() >= limit.deadline) stopped = true;
        }
        bool neutral = pieceOf(move) == NEUTRAL;
        bool wins = board.isHot(squareOf(move), board.turn(), neutral);
        bool loses = neutral && board.isHot(squareOf(move), 1 - board.turn(), true);
        if (wins || loses || board.count() + 1 == board.game.area()) {
            return (wins - loses) * (WIN - board.count() - 1);
        }
        // The opponent's threats can only lower a leaf's score, so they matter only above alpha.
        int finalUpTo = board.game.isSelective() ? alpha : BEYOND;
        uint64_t key = board.keyAfter(move);
        Leaf& leaf = leaves[key % LEAVES];
        if (depth <= 1 && leaf.key == key && leaf.score <= finalUpTo) return leaf.score;
        if (depth > 2) memory.expect(key);
        board.play(move);
        int score;
        if (depth <= 1 && !board.canWin(0) && !board.canWin(1)) {
            leaf.key = key;
            leaf.score = score = -board.evaluate();
            int moves = score > finalUpTo ? movesToForcedWin(board) : 0;
            if (moves) score = -(WIN - board.count() - moves);
        } else if (doubtful && depth >= 5 && alpha + 1 < beta) {
            score = -negamax(depth - 1, -alpha - 1, -alpha);
            if (alpha < score && score < beta) score = -negamax(depth - 1, -beta, -alpha);
        } else {
            score = -negamax(depth - 1, -beta, -alpha);
        }
        board.undo();
        return score;
    }

    // The score for the side to move: exact between alpha and beta, and otherwise a bound. At depth
    // 0 and below this is the quiescence search, which goes on while someone can win at once.
    int negamax(int depth, int alpha, int beta) {
        // 1. Take a win in one. Failing that, no win comes sooner than in three moves.
        int soonestWin = WIN - board.count() - 1;
        if (board.canWin(board.turn())) return soonestWin;
        if (alpha >= soonestWin - 2) return soonestWin - 2;

        // 2. Ask the table. Only the same depth settles a position, so it never changes a score.
        bool remembered = depth >= 2 && depth <= 255;
        Memory::Entry& entry = memory.at(board.key());
        int bestMove = NO_MOVE;
        if (remembered && entry.key == board.key()) {
            bestMove = entry.move;
            bool settles = entry.bound == Memory::EXACT ||
                           (entry.bound == Memory::AT_LEAST && entry.score >= beta) ||
                           (entry.bound == Memory::AT_MOST && entry.score <= alpha);
            if (entry.depth == depth && settles) return entry.score;
        }

        // 3. List the moves. Those that are left out lose to the next move.
        MoveList moves(board, true);
        int best = -(soonestWin - 1);
        if (bestMove != NO_MOVE) moves.favor(bestMove, FIRST_PRIORITY);
        int count = moves.size();
        if (board.game.isSelective()) {
            count = std::min(count, SELECTED_MOVES);  // the table's move was one of these too
        } else if (count >= 10) {
            moves.favor(killers[board.count()], KILLER_PRIORITY);
        }

        // 4. Search them, until one is so good that the opponent will not allow this position.
        for (int tried = 0; tried < count && best < beta; tried++) {
            int move = moves.takeBest();
            int score = tryMove(move, depth, std::max(alpha, best), beta, tried > 0);
            if (stopped) return 0;
            if (score > best && score > alpha) bestMove = move;
            if (score >= beta) killers[board.count()] = move;
            best = std::max(best, score);
        }

        // 5. Remember the result.
        if (remembered) {
            entry.key = board.key();
            entry.score = best;
            entry.move = short(bestMove);
            entry.depth = static_cast<unsigned char>(depth);
            entry.bound = Memory::EXACT;
            if (best >= beta) entry.bound = Memory::AT_LEAST;
            if (best <= alpha) entry.bound = Memory::AT_MOST;
        }
        return best;
    }
};

// Keeps the tables and the memory from one move to the next, as long as the game stays the same.
class Engine {
public:
    Limit cap;  // its deadline is the most milliseconds for a move

    explicit Engine(const Limit& most) : cap(most), tables(0), memory(0), hasWarned(false) {}

    ~Engine() {
        delete tables;
        delete memory;
    }

    void prepare(const Game& game) {
        if (tables && tables->game.name() == game.name()) return;
        if (std::min(game.width, game.height) < 1 || std::max(game.width, game.height) > MAX_SIDE ||
            game.k < 2 || game.k > MAX_K) {
            throw std::runtime_error("sides must be from 1 to 30, and K from 2 to 15");
        }
        delete tables;
        delete memory;
        tables = new Tables(game);
        memory = new Memory();
        hasWarned = false;
    }

    // Says, once, that there are no weights for the board.
    void warn(std::ostream& log, const char* prefix, const char* lineEnd) {
        if (tables->hasWeights || hasWarned) return;
        hasWarned = true;
        log << prefix << NAME << " has no weights for " << tables->game.name()
            << ", so it only counts open lines. Export it with that --game." << lineEnd;
    }

    // The best move that can be found by `allowed` milliseconds after the time `asked`. A judge may
    // also limit the depth and the nodes; 0 or less is no limit.
    Result think(const Position& position, double asked, double allowed, double depth = 0,
                 double nodes = 0) {
        prepare(position.game);
        Board board(*tables, position.turn);
        setUp(board, position);
        Limit limit = {cap.depth, cap.nodes, asked + std::min(allowed, cap.deadline)};
        if (depth >= 1 && depth < limit.depth) limit.depth = int(depth);
        if (nodes >= 1 && nodes < limit.nodes) limit.nodes = nodes;
        return Search(board, *memory, limit).run();
    }

private:
    Tables* tables;
    Memory* memory;
    bool hasWarned;

    static void setUp(Board& board, const Position& position) {
        const Game& game = position.game;
        for (int cell = 0; cell < game.area(); cell++) {
            if (position.cells[cell] == EMPTY) continue;
            int square = squareAt(cell / game.height, cell % game.height);
            if (game.gravity && square != board.topOf(columnOf(square))) {
                throw std::runtime_error("a piece floats above an empty square");
            }
            board.play(moveOf(square, position.cells[cell]));
        }
        if (board.turn() != position.turn) board.pass();
        if (board.hasCompleteLine() || board.count() == game.area()) {
            throw std::runtime_error("the game is already over");
        }
    }
};
