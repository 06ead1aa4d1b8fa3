// ================================================================================================
// The search: negamax with alpha-beta pruning, deepened one move at a time
// ================================================================================================

// A win scores WIN minus the pieces on the board, so sooner is better. No evaluation comes near it.
const int WIN = 1 << 30;
const int BEYOND = WIN + 1;
const int MAX_EVALUATION = 1 << 29;

struct Result {
    int move, score, depth;
    int64_t nodes, finishedNodes;  // in all, and up to the end of that depth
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

    uint64_t salt;  // added to the keys that it holds, so that a change forgets them all

    // Unlike a vector, calloc() takes no time until the memory is used.
    Memory() : salt(0), entries(static_cast<Entry*>(std::calloc(SIZE, sizeof(Entry)))) {
        if (!entries) throw std::runtime_error("out of memory");
    }
    ~Memory() { std::free(entries); }

    // A search with a limit on nodes starts afresh, so that it always gives the same result.
    void prepare(double nodes) {
        if (nodes < 1e15) salt += 2;
        mask = 0;
        while (mask + 1 < std::min<double>(nodes, SIZE)) mask = 2 * mask + 1;
    }

    Entry& at(uint64_t key) { return entries[key & mask]; }

    // The table is too large for the processor's cache, so it pays to ask for an entry early.
#ifdef __GNUC__
    void expect(uint64_t key) { __builtin_prefetch(&at(key)); }
#else
    void expect(uint64_t) {}
#endif

private:
    enum { SIZE = 1 << 20 };
    Entry* entries;
    int mask;
};

// Without a limit on its depth, a search is `openEnded`: it follows the settings, and trades exact
// scores for depth.
class Search {
public:
    Search(Board& position, Memory& table, const Limit& limit)
        : board(position), memory(table), openEnded(limit.depth >= ANY_DEPTH),
          settings(openEnded ? position.tables.settings : PLAIN),
          killers(position.game.area(), NO_MOVE), leaves(LEAVES) {
        Budget whole = {limit, 0, false};
        budget = whole;
        memory.prepare(limit.nodes);
    }

    Result run() {
        std::vector<RootMove> moves = listRootMoves();
        Result result = {moves[0].move, 0, 0, 0, 0};
        int lastDepth = std::min(budget.limit.depth, board.game.area() - board.count());
        if (openEnded) lastDepth = std::min(fullDepth(), 250);
        for (int depth = 1; depth <= lastDepth; depth++) {
            // The best move so far is searched first. So even in an unfinished iteration, a move
            // that beats it is the better one.
            int best = -BEYOND;
            for (int at = 0; at < int(moves.size()) && budget.spend(); at++) {
                moves[at].score = at == 0 ? aspire(moves[at].move, depth, result.score)
                                          : tryMove(moves[at].move, depth, best, BEYOND, at);
                if (budget.isSpent || moves[at].score <= best) continue;
                best = moves[at].score;
                result.move = moves[at].move;
                if (at > 0) result.score = best;
            }
            if (budget.isSpent) break;
            result.score = best;
            result.depth = depth;
            result.finishedNodes = budget.nodes;
            // A game that ends within the depth searched cannot look any different deeper down.
            if (std::abs(best) >= WIN - board.count() - depth) break;
            std::stable_sort(moves.begin(), moves.end());
        }
        result.nodes = budget.nodes;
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

    enum { FIRST_PRIORITY = 1 << 17, KILLER_PRIORITY = 20, LEAVES = 8192 };

    Board& board;
    Memory& memory;
    const bool openEnded;
    const Settings settings;
    Budget budget;
    History history;
    std::vector<int> killers;  // by the count of pieces: the move that last caused a cutoff
    std::vector<Leaf> leaves;

    // From this depth on nothing is reduced, so that a search with time to spare ends up exact.
    int fullDepth() const { return 2 * (board.game.area() - board.count()); }

    // 1 if the move wins at once and -1 if it loses; 0 if it draws; and else BEYOND.
    int outcomeOf(int move) const {
        bool neutral = pieceOf(move) == NEUTRAL;
        bool wins = board.isHot(squareOf(move), board.turn(), neutral);
        bool loses = neutral && board.isHot(squareOf(move), 1 - board.turn(), true);
        return wins || loses || board.count() + 1 == board.game.area() ? wins - loses : BEYOND;
    }

    // Wins and blocks come first, so that even a search stopped at once plays sensibly.
    std::vector<RootMove> listRootMoves() const {
        int other = 1 - board.turn();
        int block = board.canWin(other) ? squareOf(board.winningMove(other)) : NO_SQUARE;
        MoveList list(board, settings, history, false, false);
        std::vector<RootMove> moves(list.size());
        for (int at = 0; at < int(moves.size()); at++) {
            int move = moves[at].move = list.takeBest(), outcome = outcomeOf(move);
            moves[at].score = move == moveOf(block, FIRST + board.turn());
            if (std::abs(outcome) == 1) moves[at].score = 2 * MOVES * outcome - move;
        }
        std::stable_sort(moves.begin(), moves.end());
        return moves;
    }

    // The first move's score. It is cheaper to find if it is near the `last` iteration's.
    int aspire(int move, int depth, int last) {
        if (settings.window && depth >= 4 && std::abs(last) <= MAX_EVALUATION) {
            int alpha = last - settings.window, beta = last + settings.window;
            int score = tryMove(move, depth, alpha, beta, 0);
            if (budget.isSpent || (alpha < score && score < beta)) return score;
        }
        return tryMove(move, depth, -BEYOND, BEYOND, 0);
    }

    uint64_t salted(uint64_t key) const { return key + memory.salt + openEnded; }

    // The table's bound on the score of a move to this position, if that is tighter than `score`.
    int recalled(uint64_t key, int score) {
        const Memory::Entry& entry = memory.at(key);
        int tighter = -entry.score < score ? Memory::AT_LEAST : Memory::AT_MOST;
        return entry.key == salted(key) && entry.bound & tighter ? -entry.score : score;
    }

    // By how many plies to shorten the search of the move at `place` in its list, which leads to a
    // quiet position with this score. It is negative for a move that is expected to reach beta.
    int reductionOf(int score, int depth, int alpha, int beta, int place, bool isThree) const {
        if (score <= alpha && place > 0 && settings.reduction) {
            int64_t lack = int64_t(settings.lateness) * (std::min(place, 16) + 3) + alpha - score;
            lack += lack * settings.steepness * depth / 100;
            if (isThree) lack = std::max<int64_t>(lack - settings.threes, 0);
            return int(std::min<int64_t>(lack / settings.reduction, depth - 1));
        }
        if (score >= beta && alpha + 1 == beta && settings.razoring) {
            return -std::min((score - beta) / settings.razoring, depth - 1);
        }
        return 0;
    }

    // The mover's score after `move`, which is at `place` in its list.
    int tryMove(int move, int depth, int alpha, int beta, int place) {
        int outcome = outcomeOf(move);
        if (outcome != BEYOND) return outcome * (WIN - board.count() - 1);
        bool mayStop = depth <= 1 || (openEnded && depth < fullDepth());
        bool isSelective = board.game.isSelective();
        bool isThree = isSelective && board.missingThree(squareOf(move), board.turn()) >= 2;
        uint64_t key = board.keyAfter(move);
        Leaf& leaf = leaves[key % LEAVES];
        bool isPlayed = !mayStop || leaf.key != key;
        if (depth > 1) memory.expect(key);
        if (isPlayed) board.play(move);
        if (mayStop && isPlayed && !board.canWin(0) && !board.canWin(1)) {
            leaf.key = key;
            leaf.score = -board.evaluate();
        }
        bool isScored = mayStop && leaf.key == key;
        int score = leaf.score, plies = 0;
        if (isScored && depth > 1) {
            int known = isSelective && settings.recall ? recalled(key, score) : score;
            if (std::abs(known) <= MAX_EVALUATION) {
                score = (score + known) >> 1;
            } else if (known < 0 ? known <= alpha : known >= beta) {
                if (isPlayed) board.undo();
                return known;
            }
            plies = reductionOf(score, depth, alpha, beta, place, isThree);
        }
        bool isLeaf = isScored && std::abs(plies) >= depth - 1;
        // The opponent's threats can only lower a leaf's score, so they matter only above alpha.
        bool isFinal = isLeaf && (score <= alpha || !isSelective);
        if (!isFinal && !isPlayed) board.play(move);
        if (!isLeaf) {
            score = searchPlayed(depth, alpha, beta, place, plies);
        } else if (!isFinal) {
            int moves = movesToForcedWin(board, budget, settings.fours, NO_SQUARE);
            if (moves) score = -(WIN - board.count() - moves);
        }
        if (isPlayed || !isFinal) board.undo();
        return score;
    }

    // A reduced search stands if it goes as expected. After the first move, an empty window asks
    // cheaply whether a move beats alpha at all.
    int searchPlayed(int depth, int alpha, int beta, int place, int plies) {
        if (plies) {
            int score = -negamax(depth - 1 - std::abs(plies), -alpha - 1, -alpha);
            if ((score > alpha) == (plies < 0)) return score;
        }
        if (place > 0 && depth >= (openEnded ? 2 : 5) && alpha + 1 < beta) {
            int score = -negamax(depth - 1, -alpha - 1, -alpha);
            if (score <= alpha || score >= beta) return score;
        }
        return -negamax(depth - 1, -beta, -alpha);
    }

    // The score for the side to move: exact between alpha and beta, and otherwise a bound. At depth
    // 0 and below this is the quiescence search, which goes on while someone can win at once.
    int negamax(int depth, int alpha, int beta) {
        // 1. Take a win in one. Failing that, no win comes sooner than in three moves.
        int me = board.turn(), soonestWin = WIN - board.count() - 1;
        if (board.canWin(me)) return soonestWin;
        if (alpha >= soonestWin - 2) return soonestWin - 2;

        // 2. Look at the threats. The mover's double threat wins, and the opponent's needs a defense.
        bool isSelective = board.game.isSelective() && !board.canWin(1 - me);
        bool heedsThreats = isSelective && settings.defenses;
        if (heedsThreats && hasDoubleThreat(board, me)) return soonestWin - 2;
        bool mustDefend = heedsThreats && hasDoubleThreat(board, 1 - me);
        if (board.game.isSelective() && settings.blocks && !isSelective && depth > 0) depth++;
        depth = std::min(depth, fullDepth());

        // 3. Ask the table. At a fixed depth only the same depth counts, so no score changes.
        bool remembered = depth >= (openEnded ? 1 : 2) && depth <= 255;
        Memory::Entry& entry = memory.at(board.key());
        uint64_t key = salted(board.key());
        int bestMove = NO_MOVE;
        if (remembered && entry.key == key) {
            bestMove = entry.move;
            bool settles = entry.bound == Memory::EXACT ||
                           (entry.bound == Memory::AT_LEAST && entry.score >= beta) ||
                           (entry.bound == Memory::AT_MOST && entry.score <= alpha);
            bool isDeepEnough = entry.depth == depth || (openEnded && entry.depth > depth);
            if (settles && isDeepEnough && alpha + 1 == beta) return entry.score;
        }
        if (isSelective && bestMove == NO_MOVE && depth < fullDepth()) {
            depth -= depth * settings.doubt / 100;
        }

        // 4. List the moves. Those that are left out lose to the next move, or to a double threat.
        MoveList moves(board, settings, history, true, mustDefend);
        int best = -(soonestWin - 1), count = moves.size(), enough = count;
        if (bestMove != NO_MOVE) moves.favor(bestMove, FIRST_PRIORITY);
        if (isSelective) {
            if (!mustDefend) enough = settings.moves + settings.growth * (depth - 1) / 16;
            if (settings.killer) moves.favor(killers[board.count()], settings.killer);
        } else if (count >= 10) {
            moves.favor(killers[board.count()], KILLER_PRIORITY);
        }

        // 5. Search them, until one is so good that the opponent will not allow this position.
        int floor = alpha;
        bool learns = isSelective && !mustDefend && settings.history;
        for (int place = 0; place < count; place++) {
            if (place >= enough && !(openEnded && best < -MAX_EVALUATION)) break;
            if (!budget.spend()) return 0;
            int move = moves.takeBest();
            int score = tryMove(move, depth, alpha, beta, place);
            if (budget.isSpent) return 0;
            if (score <= best) continue;
            best = score;
            if (score <= alpha) continue;
            bestMove = move;
            if (score >= beta) {
                killers[board.count()] = move;
                for (int before = 0; learns && before <= place; before++) {
                    history.note(me, moves.taken(before), depth, before == 0);
                }
                break;
            }
            alpha = score;
        }

        // 6. Remember the result.
        if (remembered) {
            entry.key = key;
            entry.score = best;
            entry.move = short(bestMove);
            entry.depth = static_cast<unsigned char>(depth);
            entry.bound = Memory::EXACT;
            if (best >= beta) entry.bound = Memory::AT_LEAST;
            if (best <= floor) entry.bound = Memory::AT_MOST;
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
