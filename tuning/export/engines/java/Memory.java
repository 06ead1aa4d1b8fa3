/** The transposition table: what earlier searches found out about a position. */
final class Memory {
    static final int AT_LEAST = 1, AT_MOST = 2, EXACT = 3;
    static final long NOTHING = 0;

    private static final int SIZE = 1 << 20;

    // Pairs of a key and an entry. An entry holds, from the top: score, move, depth and bound.
    private final long[] slots = new long[2 * SIZE];

    static int scoreOf(long entry) { return (int) (entry >> 32); }
    static int moveOf(long entry) { return (int) entry >> 16; }
    static int depthOf(long entry) { return (int) entry >> 2 & 0x3FFF; }
    static int boundOf(long entry) { return (int) entry & 3; }

    long find(long key) {
        int at = 2 * ((int) key & SIZE - 1);
        return slots[at] == key ? slots[at + 1] : NOTHING;
    }

    void store(long key, int score, int move, int depth, int bound) {
        int at = 2 * ((int) key & SIZE - 1);
        slots[at] = key;
        slots[at + 1] = (long) score << 32 | move << 16 | depth << 2 | bound;
    }
}
