/** The transposition table: what earlier searches found out about a position. */
final class Memory {
    static final int AT_LEAST = 1, AT_MOST = 2, EXACT = 3;
    static final long NOTHING = 0;

    private static final int SIZE = 1 << 20;

    // Pairs of a key and an entry. An entry holds, from the top: score, move, depth and bound.
    private final long[] slots = new long[2 * SIZE];
    private long searches; // that started afresh
    private long salt; // added to the keys that it holds, so that a change forgets them all
    private int mask;

    static int scoreOf(long entry) { return (int) (entry >> 32); }
    static int moveOf(long entry) { return (int) entry >> 16; }
    static int depthOf(long entry) { return (int) entry >> 2 & 0x3FFF; }
    static int boundOf(long entry) { return (int) entry & 3; }

    /** A search with a limit on nodes starts afresh, so that it always gives the same result. */
    void prepare(double nodes, boolean openEnded) {
        if (nodes < 1e15) searches++;
        salt = 2 * searches + (openEnded ? 1 : 0);
        mask = 0;
        while (mask + 1 < Math.min(nodes, SIZE)) mask = 2 * mask + 1;
    }

    long find(long key) {
        int at = 2 * ((int) key & mask);
        return slots[at] == key + salt ? slots[at + 1] : NOTHING;
    }

    void store(long key, int score, int move, int depth, int bound) {
        int at = 2 * ((int) key & mask);
        slots[at] = key + salt;
        slots[at + 1] = (long) score << 32 | move << 16 | depth << 2 | bound;
    }
}
