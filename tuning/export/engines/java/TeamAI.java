// It plays in the Connect-K shell. A board that it has no tables for borrows those of a large one
// with the same K.
//
// In order: the player, the game, the tables, the board, the moves, the threats, the search, and
// the data.

import connectK.BoardModel;
import connectK.CKPlayer;
import java.awt.Point;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

public class TeamAI extends CKPlayer {
    // The most that a move may take. The shell's deadline always holds too.
    static final int MAX_DEPTH = 1000;
    static final double MAX_NODES = 1e15;
    static final double MAX_SECONDS = 1e9;

    // The boards that it has warned of. One JVM plays many games, each with a new player.
    private static final Set<String> WARNED = ConcurrentHashMap.newKeySet();

    private Tables tables;
    private Memory memory;
    private boolean hasMoved;

    // The shell does not time this, so it reads the tables and lets the JVM load and compile.
    public TeamAI(byte player, BoardModel state) {
        super(player, state);
        teamName = "TeamAI";
        if (gameOf(state).isSupported()) {
            prepare(gameOf(state));
            Board board = new Board(tables, 0);
            Search search = new Search(board, new Memory(), 1000, 30000, 500);
            search.run();
            report(search, board);
        }
    }

    @Override
    public Point getMove(BoardModel state) {
        return getMove(state, 5000);
    }

    @Override
    public synchronized Point getMove(BoardModel state, int deadline) {
        long asked = System.nanoTime();
        Game game = gameOf(state);
        if (!game.isSupported()) {
            warn(game, "plays the first empty square.");
            return anyMove(state);
        }
        Board board = boardOf(state);
        if (!tables.hasWeights) warn(game, "only counts open lines. Export it with that --game.");
        double allowed = Math.min(thinkingTime(deadline), 1000 * MAX_SECONDS);
        double left = allowed - (System.nanoTime() - asked) / 1e6;
        hasMoved = true;
        Search search = new Search(board, memory, MAX_DEPTH, MAX_NODES, left);
        int square = Game.squareOf(search.run());
        System.out.println(report(search, board));
        return new Point(Game.columnOf(square), Game.rowOf(square));
    }

    // What a search found, in the units of `ck analyze`. The shell logs it.
    private String report(Search search, Board board) {
        int movesToEnd = (1 << 30) - Math.abs(search.score) - board.count;
        String score = String.format(Locale.ROOT, "%+.4g", search.score / tables.scale);
        if (movesToEnd <= board.game.area) {
            score = (search.score > 0 ? "win in " : "loss in ") + movesToEnd;
        }
        String depth = "depth " + search.finishedDepth;
        return depth + ", score " + score + ", nodes " + search.budget.nodes;
    }

    /** The score at a fixed depth, in the units of the table, and the number of nodes. */
    public synchronized long[] analyze(BoardModel state, int depth) {
        Board board = boardOf(state);
        Search search = new Search(board, memory, depth, 1e15, 1e12);
        search.run();
        return new long[] {search.score, search.budget.nodes};
    }

    /** The same under a limit on nodes; then the move, and the finished iterations' nodes. */
    public synchronized long[] analyzeNodes(BoardModel state, int nodes) {
        Board board = boardOf(state);
        Search search = new Search(board, memory, Search.ANY_DEPTH, nodes, 1e12);
        int move = search.run();
        return new long[] {search.score, search.budget.nodes, move, search.finishedNodes};
    }

    private void warn(Game game, String instead) {
        if (!WARNED.add(game.name())) return;
        System.out.println(teamName + " has no weights for " + game.name() + ", so it " + instead);
    }

    // The rest of the deadline is for a busy machine. During the first move, the JVM's compiler and
    // garbage collector keep it busier still.
    private double thinkingTime(int deadline) {
        if (deadline < 0) return 5000;
        return Math.max(hasMoved ? 0.97 * deadline - 20 : deadline - 300, deadline / 3.0);
    }

    private static Game gameOf(BoardModel state) {
        return new Game(
                state.getWidth(), state.getHeight(), state.getkLength(), state.gravityEnabled());
    }

    private void prepare(Game game) {
        if (tables != null && tables.game.name().equals(game.name())) return;
        tables = new Tables(game);
        memory = new Memory();
    }

    // Our seat comes from the counts of pieces. `player` can be wrong, because the shell may reuse
    // this object for a return game.
    private Board boardOf(BoardModel state) {
        prepare(gameOf(state));
        int[] moves = new int[tables.game.area];
        int count = 0;
        for (int x = 0; x < state.getWidth(); x++) {
            for (int y = 0; y < state.getHeight(); y++) {
                int piece = state.getSpace(x, y);
                if (piece != 0) moves[count++] = Game.moveOf(Game.squareAt(x, y), piece);
            }
        }
        Board board = new Board(tables, count % 2);
        for (int at = 0; at < count; at++) board.play(moves[at]);
        return board;
    }

    private static Point anyMove(BoardModel state) {
        for (int y = 0; y < state.getHeight(); y++) {
            for (int x = 0; x < state.getWidth(); x++) {
                if (state.getSpace(x, y) == 0) return new Point(x, y);
            }
        }
        return null;
    }

    // The export puts the other classes here.
}
