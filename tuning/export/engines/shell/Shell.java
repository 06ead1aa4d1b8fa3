import connectK.BoardModel;
import connectK.CKPlayer;
import java.awt.Point;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.util.Arrays;

/**
 * Runs a Java entry as an outside engine: `java Shell CLASS [MILLISECONDS]`.
 *
 * It answers the Connect-K shell's requests, and the `analyze` requests of the C++ engine.
 * MILLISECONDS replaces each request's deadline. A line before each move gives the time it took.
 * As in a tournament, one JVM may serve many games, each with a new player.
 */
public final class Shell {
    private final Class<? extends CKPlayer> entry;
    private CKPlayer player;
    private long pieces;

    private Shell(String name) throws ReflectiveOperationException {
        entry = Class.forName(name).asSubclass(CKPlayer.class);
    }

    public static void main(String[] arguments) throws Exception {
        Shell shell = new Shell(arguments[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null && !line.equals("end"); ) {
            String[] words = line.trim().split(" +");
            int[] numbers = new int[words.length - 1];
            for (int at = 1; at < words.length; at++) numbers[at - 1] = Integer.parseInt(words[at]);
            if (words[0].startsWith("analyze")) {
                shell.analyze(words[0].equals("analyze") ? "analyze" : "analyzeNodes", numbers);
            } else {
                int deadline = arguments.length > 1 ? Integer.parseInt(arguments[1]) : numbers[5];
                shell.move(numbers, deadline);
            }
        }
    }

    /** Like the real shell, builds the player on an empty board, off the clock. */
    private void seat(BoardModel state) throws ReflectiveOperationException {
        if (player != null) return;
        int width = state.getWidth(), height = state.getHeight();
        int[] cells = new int[width * height];
        BoardModel empty = new BoardModel(
                width, height, state.getkLength(), state.gravityEnabled(), cells, null);
        player = entry.getConstructor(byte.class, BoardModel.class).newInstance((byte) 1, empty);
    }

    /** The numbers are the limit, width, height, K, gravity, neutral and the cells. */
    private void analyze(String method, int[] numbers) throws ReflectiveOperationException {
        int[] cells = Arrays.copyOfRange(numbers, 6, numbers.length);
        BoardModel state =
                new BoardModel(numbers[1], numbers[2], numbers[3], numbers[4] == 1, cells, null);
        seat(state);
        Method analyze = entry.getMethod(method, BoardModel.class, int.class);
        long[] result = (long[]) analyze.invoke(player, state, numbers[0]);
        System.out.println(Arrays.toString(result).replaceAll("[\\[\\],]", ""));
    }

    /** The numbers are gravity, width, height, the last move, the deadline, K and the signs. */
    private void move(int[] numbers, int deadline) throws ReflectiveOperationException {
        int[] cells = Arrays.copyOfRange(numbers, 7, numbers.length);
        int own = 1;
        for (int sign : cells) own -= sign;
        for (int at = 0; at < cells.length; at++) {
            if (cells[at] != 0) cells[at] = cells[at] == 1 ? own : 3 - own;
        }
        long before = pieces;
        pieces = Arrays.stream(cells).filter(cell -> cell != 0).count();
        if (pieces <= before) player = null;
        Point last = numbers[3] < 0 ? null : new Point(numbers[3], numbers[4]);
        BoardModel state =
                new BoardModel(numbers[1], numbers[2], numbers[6], numbers[0] == 1, cells, last);
        seat(state);
        long asked = System.nanoTime();
        Point move = player.getMove(state, deadline);
        long taken = System.nanoTime() - asked;
        System.out.println("milliseconds " + taken / 1000000);
        System.out.println("ReturningTheMoveMade " + move.x + " " + move.y);
    }
}
