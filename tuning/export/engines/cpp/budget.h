// ================================================================================================
// The limits of a search
// ================================================================================================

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

const int ANY_DEPTH = 1000;

// Even if a busy machine has eaten all its time, a search gets a few milliseconds' worth of nodes.
const int LEAST_NODES = 4096;

struct Budget {
    Limit limit;
    int64_t nodes;
    bool isSpent;

    // Counts one more node, unless the search has to stop.
    bool spend() {
        bool looksAtClock = nodes % 256 == 0 && nodes >= LEAST_NODES;
        if (nodes >= limit.nodes || (looksAtClock && milliseconds() >= limit.deadline)) {
            isSpent = true;
        }
        nodes += !isSpent;
        return !isSpent;
    }
};
