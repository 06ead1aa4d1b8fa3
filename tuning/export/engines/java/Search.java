/** Negamax with alpha-beta pruning, deepened one move at a time. */
final class Search {
    // A win scores WIN minus the pieces on the board, so sooner is better.
    private static final int WIN = 1 << 30;
    private static final int BEYOND = WIN + 1;
    private static final int FIRST_PRIORITY = 1 << 17, KILLER_PRIORITY = 20, LEAVES = 2048;
    // Even if a busy machine has eaten all its time, a search gets a few milliseconds' worth.
    private static final int LEAST_NODES = 1024;
    // How many moves a selective search tries, below the root.
    private static final int SELECTED_MOVES = 9;

    int score; // of the last finished iteration
    long nodes;

    private final Board board;
    private final Memory memory;
    private final int maxDepth;
    private final double maxNodes;
    private final long deadline;
    private boolean stopped;
    private final MoveList[] lists; // by the count of pieces
    private final int[] killers; // likewise: the move that last caused a cutoff
    // Recent evaluations. Another order of the same moves leads to about one leaf in four.
    private final long[] leafKeys = new long[LEAVES];
    private final int[] leafScores = new int[LEAVES];

    /** The search ends at whichever limit comes first. */
    Search(Board board, Memory memory, int maxDepth, double maxNodes, double milliseconds) {
        deadline = System.nanoTime() + (long) (1e6 * milliseconds);
        this.board = board;
        this.memory = memory;
        this.maxDepth = maxDepth;
        this.maxNodes = maxNodes;
        killers = new int[board.game.area];
        lists = new MoveList[board.game.area];
        for (int count = 0; count < lists.length; count++) lists[count] = new MoveList(board);
    }

    /** Returns the best move. */
    int run() {
        int[] moves = listRootMoves(), scores = new int[moves.length];
        int bestMove = moves[0], lastDepth = Math.min(maxDepth, board.game.area - board.count);
        for (int depth = 1; depth <= lastDepth; depth++) {
            // The best move so far is searched first. So even in an unfinished iteration, a move
            // that beats it is the better one.
            int best = -BEYOND;
            for (int at = 0; at < moves.length; at++) {
                scores[at] = tryMove(moves[at], depth, best, BEYOND, at > 0);
                if (stopped) return bestMove;
                if (scores[at] > best) {
                    best = scores[at];
                    bestMove = moves[at];
                }
            }
            score = best;
            // A game that ends within the depth searched cannot look any different deeper down.
            if (Math.abs(best) >= WIN - board.count - depth) break;
            sort(moves, scores);
        }
        return bestMove;
    }

    /** Wins and blocks come first, so that even a search stopped at once plays sensibly. */
    private int[] listRootMoves() {
        int me = board.turn(), urgent = board.canWin(me) ? me : 1 - me;
        MoveList list = lists[board.count];
        list.fill(false);
        if (board.canWin(urgent)) {
            list.favor(Game.moveOf(board.winningSquare(urgent), 1 + me), FIRST_PRIORITY);
        }
        int[] moves = new int[list.size];
        for (int at = 0; at < moves.length; at++) moves[at] = list.takeBest();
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

    /**
     * The mover's score after `move`. A move that is `doubtful` is first searched with an empty
     * window, which cheaply asks whether it beats alpha at all.
     */
    private int tryMove(int move, int depth, int alpha, int beta, boolean doubtful) {
        if (++nodes % 128 == 0) {
            if (nodes >= maxNodes) stopped = true;
            if (nodes >= LEAST_NODES && System.nanoTime() - deadline >= 0) stopped = true;
        }
        if (board.isHot(Game.squareOf(move), board.turn())) return WIN - board.count - 1;
        if (board.count + 1 == board.game.area) return 0;
        // The opponent's threats can only lower a leaf's score, so they matter only above alpha.
        int finalUpTo = board.game.isSelective() ? alpha : BEYOND;
        long key = board.keyAfter(move);
        int leaf = (int) key & LEAVES - 1;
        if (depth <= 1 && leafKeys[leaf] == key && leafScores[leaf] <= finalUpTo) {
            return leafScores[leaf];
        }
        board.play(move);
        int score;
        if (depth <= 1 && board.isQuiet()) {
            leafKeys[leaf] = key;
            leafScores[leaf] = score = -board.evaluate();
            int moves = score > finalUpTo ? Threats.movesToForcedWin(board) : 0;
            if (moves > 0) score = -(WIN - board.count - moves);
        } else if (doubtful && depth >= 5 && alpha + 1 < beta) {
            score = -negamax(depth - 1, -alpha - 1, -alpha);
            if (alpha < score && score < beta) score = -negamax(depth - 1, -beta, -alpha);
        } else {
            score = -negamax(depth - 1, -beta, -alpha);
        }
        board.undo();
        return score;
    }

    /**
     * The score for the side to move: exact between alpha and beta, and otherwise a bound. At depth
     * 0 and below this is the quiescence search, which goes on while someone can win at once.
     */
    private int negamax(int depth, int alpha, int beta) {
        // 1. Take a win in one. Failing that, no win comes sooner than in three moves.
        int soonestWin = WIN - board.count - 1;
        if (board.canWin(board.turn())) return soonestWin;
        if (alpha >= soonestWin - 2) return soonestWin - 2;

        // 2. Ask the table. Only the same depth settles a position, so it never changes a score.
        long entry = depth >= 2 ? memory.find(board.key()) : Memory.NOTHING;
        int bestMove = Memory.moveOf(entry);
        if (entry != Memory.NOTHING && Memory.depthOf(entry) == depth) {
            int known = Memory.scoreOf(entry), bound = Memory.boundOf(entry);
            if (bound == Memory.EXACT) return known;
            if (bound == Memory.AT_LEAST ? known >= beta : known <= alpha) return known;
        }

        // 3. List the moves. Those that are left out lose to the next move.
        MoveList moves = lists[board.count];
        moves.fill(true);
        int best = -(soonestWin - 1);
        if (bestMove != Game.NO_MOVE) moves.favor(bestMove, FIRST_PRIORITY);
        int count = moves.size;
        if (board.game.isSelective()) {
            count = Math.min(count, SELECTED_MOVES); // the table's move was one of these too
        } else if (count >= 10) {
            moves.favor(killers[board.count], KILLER_PRIORITY);
        }

        // 4. Search them, until one is so good that the opponent will not allow this position.
        for (int tried = 0; tried < count && best < beta; tried++) {
            int move = moves.takeBest();
            int score = tryMove(move, depth, Math.max(alpha, best), beta, tried > 0);
            if (stopped) return 0;
            if (score > best && score > alpha) bestMove = move;
            if (score >= beta) killers[board.count] = move;
            best = Math.max(best, score);
        }

        // 5. Remember the result.
        if (depth >= 2) {
            int bound = Memory.EXACT;
            if (best >= beta) bound = Memory.AT_LEAST;
            if (best <= alpha) bound = Memory.AT_MOST;
            memory.store(board.key(), best, bestMove, depth, bound);
        }
        return best;
    }
}
