/**
 * Negamax with alpha-beta pruning, deepened one move at a time. Without a limit on its depth, a
 * search is `openEnded`: it follows the settings, and trades exact scores for depth.
 */
final class Search {
    static final int ANY_DEPTH = 1000;

    // A win scores WIN minus the pieces on the board, so sooner is better.
    private static final int WIN = 1 << 30, MAX_EVALUATION = 1 << 29;
    private static final int BEYOND = WIN + 1;
    private static final int FIRST_PRIORITY = 1 << 17, KILLER_PRIORITY = 20, LEAVES = 8192;

    final Budget budget;
    int score; // of the best move
    int finishedDepth;
    long finishedNodes; // up to the end of the last finished iteration

    private final Board board;
    private final Memory memory;
    private final int maxDepth;
    private final boolean openEnded;
    private final Settings settings;
    private final MoveList[] lists; // by the count of pieces
    private final int[] killers; // likewise: the move that last caused a cutoff
    // Recent evaluations. Another order of the same moves leads to about one leaf in four.
    private final long[] leafKeys = new long[LEAVES];
    private final int[] leafScores = new int[LEAVES];

    /** The search ends at whichever limit comes first. */
    Search(Board board, Memory memory, int maxDepth, double maxNodes, double milliseconds) {
        budget = new Budget(maxNodes, milliseconds);
        this.board = board;
        this.memory = memory;
        this.maxDepth = maxDepth;
        openEnded = maxDepth >= ANY_DEPTH;
        settings = openEnded ? board.tables.settings : Settings.PLAIN;
        memory.prepare(maxNodes, openEnded);
        killers = new int[board.game.area];
        lists = new MoveList[board.game.area];
        int[][] merits = new int[2][Game.SQUARES];
        for (int[] ofSeat : merits) java.util.Arrays.fill(ofSeat, 1024);
        for (int at = 0; at < lists.length; at++) lists[at] = new MoveList(board, settings, merits);
    }

    /** Returns the best move. */
    int run() {
        int[] moves = listRootMoves(), scores = new int[moves.length];
        int bestMove = moves[0], lastDepth = Math.min(maxDepth, board.game.area - board.count);
        if (openEnded) lastDepth = Math.min(fullDepth(), 250);
        for (int depth = 1; depth <= lastDepth; depth++) {
            // The best move so far is searched first. So even in an unfinished iteration, a move
            // that beats it is the better one.
            int best = -BEYOND;
            for (int at = 0; at < moves.length && budget.spend(); at++) {
                int move = moves[at];
                scores[at] = at == 0 ? aspire(move, depth) : tryMove(move, depth, best, BEYOND, at);
                if (budget.isSpent || scores[at] <= best) continue;
                best = scores[at];
                bestMove = move;
                if (at > 0) score = best;
            }
            if (budget.isSpent) break;
            score = best;
            finishedDepth = depth;
            finishedNodes = budget.nodes;
            // A game that ends within the depth searched cannot look any different deeper down.
            if (Math.abs(best) >= WIN - board.count - depth) break;
            sort(moves, scores);
        }
        return bestMove;
    }

    /** From this depth on nothing is reduced, so that a search with time to spare ends up exact. */
    private int fullDepth() {
        return 2 * (board.game.area - board.count);
    }

    /** Wins and blocks come first, so that even a search stopped at once plays sensibly. */
    private int[] listRootMoves() {
        int me = board.turn();
        int block = board.canWin(1 - me) ? board.winningSquare(1 - me) : Game.NO_SQUARE;
        MoveList list = lists[board.count];
        list.fill(false, false);
        int[] moves = new int[list.size], urgencies = new int[list.size];
        for (int at = 0; at < moves.length; at++) {
            moves[at] = list.takeBest();
            if (Game.squareOf(moves[at]) == block) urgencies[at] = 1;
            if (board.isHot(Game.squareOf(moves[at]), me)) urgencies[at] = WIN - moves[at];
        }
        sort(moves, urgencies);
        return moves;
    }

    /** An insertion sort, because equal moves must keep their order. */
    private static void sort(int[] moves, int[] scores) {
        for (int next = 1; next < moves.length; next++) {
            int move = moves[next], score = scores[next], at = next;
            for (; at > 0 && scores[at - 1] < score; at--) {
                moves[at] = moves[at - 1];
                scores[at] = scores[at - 1];
            }
            moves[at] = move;
            scores[at] = score;
        }
    }

    /** The first move's score. It is cheaper to find if it is near the last iteration's. */
    private int aspire(int move, int depth) {
        if (settings.window > 0 && depth >= 4 && Math.abs(score) <= MAX_EVALUATION) {
            int alpha = score - settings.window, beta = score + settings.window;
            int found = tryMove(move, depth, alpha, beta, 0);
            if (budget.isSpent || alpha < found && found < beta) return found;
        }
        return tryMove(move, depth, -BEYOND, BEYOND, 0);
    }

    /** The table's bound on the score of a move to this position, if that is tighter than `score`. */
    private int recalled(long key, int score) {
        long entry = memory.find(key);
        int known = -Memory.scoreOf(entry), tighter = known < score ? Memory.AT_LEAST : Memory.AT_MOST;
        return (Memory.boundOf(entry) & tighter) != 0 ? known : score;
    }

    /**
     * By how many plies to shorten the search of the move at `place` in its list, which leads to a
     * quiet position with this score. It is negative for a move that is expected to reach beta.
     */
    private int reductionOf(int score, int depth, int alpha, int beta, int place, boolean isThree) {
        if (score <= alpha && place > 0 && settings.reduction > 0) {
            long lack = (long) settings.lateness * (Math.min(place, 16) + 3) + alpha - score;
            lack += lack * settings.steepness * depth / 100;
            if (isThree) lack = Math.max(lack - settings.threes, 0);
            return (int) Math.min(lack / settings.reduction, depth - 1);
        }
        if (score >= beta && alpha + 1 == beta && settings.razoring > 0) {
            return -Math.min((score - beta) / settings.razoring, depth - 1);
        }
        return 0;
    }

    /** The mover's score after `move`, which is at `place` in its list. */
    private int tryMove(int move, int depth, int alpha, int beta, int place) {
        if (board.isHot(Game.squareOf(move), board.turn())) return WIN - board.count - 1;
        if (board.count + 1 == board.game.area) return 0;
        boolean mayStop = depth <= 1 || openEnded && depth < fullDepth();
        boolean isSelective = board.game.isSelective();
        boolean isThree = isSelective && board.missingThree(Game.squareOf(move), board.turn()) >= 2;
        long key = board.keyAfter(move);
        int leaf = (int) key & LEAVES - 1;
        boolean isPlayed = !mayStop || leafKeys[leaf] != key;
        if (isPlayed) board.play(move);
        if (mayStop && isPlayed && board.isQuiet()) {
            leafKeys[leaf] = key;
            leafScores[leaf] = -board.evaluate();
        }
        boolean isScored = mayStop && leafKeys[leaf] == key;
        int score = leafScores[leaf], plies = 0;
        if (isScored && depth > 1) {
            int known = isSelective && settings.recall ? recalled(key, score) : score;
            if (Math.abs(known) <= MAX_EVALUATION) {
                score = (score + known) >> 1;
            } else if (known < 0 ? known <= alpha : known >= beta) {
                if (isPlayed) board.undo();
                return known;
            }
            plies = reductionOf(score, depth, alpha, beta, place, isThree);
        }
        boolean isLeaf = isScored && Math.abs(plies) >= depth - 1;
        // The opponent's threats can only lower a leaf's score, so they matter only above alpha.
        boolean isFinal = isLeaf && (score <= alpha || !isSelective);
        if (!isFinal && !isPlayed) board.play(move);
        if (!isLeaf) {
            score = searchPlayed(depth, alpha, beta, place, plies);
        } else if (!isFinal) {
            int moves = Threats.movesToForcedWin(board, budget, settings.fours, Game.NO_SQUARE);
            if (moves > 0) score = -(WIN - board.count - moves);
        }
        if (isPlayed || !isFinal) board.undo();
        return score;
    }

    /**
     * A reduced search stands if it goes as expected. After the first move, an empty window asks
     * cheaply whether a move beats alpha at all.
     */
    private int searchPlayed(int depth, int alpha, int beta, int place, int plies) {
        if (plies != 0) {
            int score = -negamax(depth - 1 - Math.abs(plies), -alpha - 1, -alpha);
            if (score > alpha == plies < 0) return score;
        }
        if (place > 0 && depth >= (openEnded ? 2 : 5) && alpha + 1 < beta) {
            int score = -negamax(depth - 1, -alpha - 1, -alpha);
            if (score <= alpha || score >= beta) return score;
        }
        return -negamax(depth - 1, -beta, -alpha);
    }

    /**
     * The score for the side to move: exact between alpha and beta, and otherwise a bound. At depth
     * 0 and below this is the quiescence search, which goes on while someone can win at once.
     */
    private int negamax(int depth, int alpha, int beta) {
        // 1. Take a win in one. Failing that, no win comes sooner than in three moves.
        int me = board.turn(), soonestWin = WIN - board.count - 1;
        if (board.canWin(me)) return soonestWin;
        if (alpha >= soonestWin - 2) return soonestWin - 2;

        // 2. Look at the threats. The mover's double threat wins, and the opponent's needs a defense.
        boolean isSelective = board.game.isSelective() && !board.canWin(1 - me);
        boolean heedsThreats = isSelective && settings.defenses;
        if (heedsThreats && Threats.hasDoubleThreat(board, me)) return soonestWin - 2;
        boolean mustDefend = heedsThreats && Threats.hasDoubleThreat(board, 1 - me);
        if (board.game.isSelective() && settings.blocks && !isSelective && depth > 0) depth++;
        depth = Math.min(depth, fullDepth());

        // 3. Ask the table. At a fixed depth only the same depth counts, so no score changes.
        boolean remembered = depth >= (openEnded ? 1 : 2);
        long entry = remembered ? memory.find(board.key()) : Memory.NOTHING;
        int bestMove = Memory.moveOf(entry), spare = Memory.depthOf(entry) - depth;
        if (entry != Memory.NOTHING && alpha + 1 == beta && (openEnded ? spare >= 0 : spare == 0)) {
            int known = Memory.scoreOf(entry), bound = Memory.boundOf(entry);
            if (bound == Memory.EXACT) return known;
            if (bound == Memory.AT_LEAST ? known >= beta : known <= alpha) return known;
        }
        if (isSelective && bestMove == Game.NO_MOVE && depth < fullDepth()) {
            depth -= depth * settings.doubt / 100;
        }

        // 4. List the moves. Those that are left out lose to the next move, or to a double threat.
        MoveList moves = lists[board.count];
        moves.fill(true, mustDefend);
        int best = -(soonestWin - 1), count = moves.size, enough = count;
        if (bestMove != Game.NO_MOVE) moves.favor(bestMove, FIRST_PRIORITY);
        if (isSelective) {
            if (!mustDefend) enough = settings.moves + settings.growth * (depth - 1) / 16;
            if (settings.killer > 0) moves.favor(killers[board.count], settings.killer);
        } else if (count >= 10) {
            moves.favor(killers[board.count], KILLER_PRIORITY);
        }

        // 5. Search them, until one is so good that the opponent will not allow this position.
        int floor = alpha;
        boolean learns = isSelective && !mustDefend && settings.history > 0;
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
                killers[board.count] = move;
                if (learns) moves.noteCutoff(depth, place);
                break;
            }
            alpha = score;
        }

        // 6. Remember the result.
        if (remembered) {
            int bound = Memory.EXACT;
            if (best >= beta) bound = Memory.AT_LEAST;
            if (best <= floor) bound = Memory.AT_MOST;
            memory.store(board.key(), best, bestMove, depth, bound);
        }
        return best;
    }
}
