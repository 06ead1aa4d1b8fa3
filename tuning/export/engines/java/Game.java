/** The rules. The player in seat 0 has piece 1, and the player in seat 1 has piece 2. */
final class Game {
    static final int MAX_SIDE = 30;
    static final int MAX_K = 15;

    // A square is 32 * column + row, from 0 at the bottom left. A move is 4 * square + piece.
    static final int SQUARES = 32 * 32;
    static final int MOVES = 4 * SQUARES;
    static final int NO_SQUARE = -1, NO_MOVE = 0;

    final int width, height, k, area;
    final boolean gravity;

    Game(int width, int height, int k, boolean gravity) {
        this.width = width;
        this.height = height;
        this.k = k;
        this.gravity = gravity;
        area = width * height;
    }

    static int squareAt(int column, int row) { return 32 * column + row; }
    static int columnOf(int square) { return square >> 5; }
    static int rowOf(int square) { return square & 31; }
    static int moveOf(int square, int piece) { return 4 * square + piece; }
    static int squareOf(int move) { return move >> 2; }
    static int pieceOf(int move) { return move & 3; }

    boolean isSupported() {
        return area > 0 && Math.max(width, height) <= MAX_SIDE && 2 <= k && k <= MAX_K;
    }

    /** Whether there are so many moves that the search must choose among them. */
    boolean isSelective() {
        return !gravity && area > 36;
    }

    boolean contains(int column, int row) {
        return 0 <= column && column < width && 0 <= row && row < height;
    }

    /** Zugzwang is about the rows that have an odd number of squares above them. */
    boolean isOdd(int row) {
        return gravity && (height - 1 - row) % 2 == 1;
    }

    /** The seat that gets a row's squares if the last column is filled in turns. */
    int seatGiven(int row) {
        return (area - height + row) % 2;
    }

    /** How far the middle of two squares is from the center: 0 to 3. With gravity, only across. */
    int ringBetween(int one, int other) {
        int across = 4 * Math.abs(columnOf(one) + columnOf(other) + 1 - width) / width;
        int up = 4 * Math.abs(rowOf(one) + rowOf(other) + 1 - height) / height;
        return gravity ? across : Math.max(across, up);
    }

    /** The large board whose tables also serve this one. With gravity it has the same parities. */
    Game standIn() {
        if (!gravity) return new Game(20, 20, k, false);
        return new Game(20 - area % 2, 20 - height % 2, k, true);
    }

    String name() {
        return width + "x" + height + "k" + k + (gravity ? "" : "-nogravity");
    }
}
