/** The nodes and the time that a search may spend. */
final class Budget {
    // Even if a busy machine has eaten all its time, a search gets a few milliseconds' worth.
    private static final int LEAST_NODES = 1024;

    final double maxNodes;
    long nodes;
    boolean isSpent;

    private final long deadline;

    Budget(double maxNodes, double milliseconds) {
        deadline = System.nanoTime() + (long) (1e6 * milliseconds);
        this.maxNodes = maxNodes;
    }

    /** Counts one more node, unless the search has to stop. */
    boolean spend() {
        boolean looksAtClock = nodes % 128 == 0 && nodes >= LEAST_NODES;
        if (nodes >= maxNodes || looksAtClock && System.nanoTime() - deadline >= 0) isSpent = true;
        if (!isSpent) nodes++;
        return !isSpent;
    }
}
