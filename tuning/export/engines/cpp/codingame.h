// ---- CodinGame's Connect 4: the second player may steal the first piece instead of moving ----

const Game CODINGAME = {9, 7, 4, true, false};

// Of 1000 and 100 milliseconds. One late answer loses, and a busy machine can add 30 to a turn.
const double FIRST_TURN_TIME = 700, TURN_TIME = 60;

// The rest of a turn, after its index. After a steal the ids no longer tell who moved first, so our
// seat comes from the counts of pieces.
inline Position readTurn(char ownId) {
    Position position = {CODINGAME, std::vector<int>(CODINGAME.area()), 0};
    std::string marks, row;
    for (int left = CODINGAME.height; left && readMessage(row); left--) marks.insert(0, row);
    if (int(marks.size()) != CODINGAME.area() || marks.find_first_not_of(".01") != marks.npos) {
        throw std::runtime_error("the board must be 7 rows of 9 marks");
    }
    position.turn = int(marks.size() - std::count(marks.begin(), marks.end(), '.')) % 2;
    for (int at = 0; at < CODINGAME.area(); at++) {
        if (marks[at] == '.') continue;
        int cell = at % CODINGAME.width * CODINGAME.height + at / CODINGAME.width;
        position.cells[cell] = marks[at] == ownId ? FIRST + position.turn : SECOND - position.turn;
    }
    // The legal actions and the opponent's last one add nothing to the board.
    readMessage(row);
    for (int left = Words(row).integer(0, 10) + 1; left; left--) readMessage(row);
    return position;
}

inline Position afterDrop(Position position, int column) {
    int cell = column * CODINGAME.height;
    while (position.cells[cell] != EMPTY) cell++;
    position.cells[cell] = FIRST + position.turn;
    position.turn ^= 1;
    return position;
}

// What a first piece is worth to us as the player who replies to it, and as its owner. One score is
// not just minus the other, because defensive weights make each side a pessimist.
struct Sides {
    Result reply;
    int owning;
};

// The depth of the result is less than `depth` if any of the searches was cut short.
inline Sides searchSides(Engine& engine, const Position& opening, double asked, double allowed,
                         int depth) {
    Sides sides = {engine.think(opening, asked, allowed, depth), WIN};
    for (int column = 0; column < CODINGAME.width; column++) {
        Result next = engine.think(afterDrop(opening, column), asked, allowed, depth - 1);
        sides.owning = std::min(sides.owning, next.score);
        sides.reply.depth = std::min(sides.reply.depth, next.depth + 1);
        sides.reply.nodes += next.nodes;
    }
    return sides;
}

// Searches positions with one piece, all to the same depth. A search favors the side that moves
// last, so each score is the mean of the last two depths'.
inline std::vector<Sides> weighOpenings(Engine& engine, const std::vector<Position>& openings,
                                        double asked, double allowed) {
    std::vector<Sides> last, means;
    for (int depth = 2;; depth++) {
        std::vector<Sides> found;
        for (size_t at = 0; at < openings.size(); at++) {
            found.push_back(searchSides(engine, openings[at], asked, allowed, depth));
            if (found[at].reply.depth < depth && !means.empty()) return means;
        }
        means = found;
        for (size_t at = 0; at < last.size(); at++) {
            means[at].reply.score = found[at].reply.score / 2 + last[at].reply.score / 2;
            means[at].owning = found[at].owning / 2 + last[at].owning / 2;
        }
        last = found;
    }
}

// The opponent picks our side of the first piece, so a piece is worth only its worse side.
inline Result chooseOpening(Engine& engine, const Position& empty, double asked, double allowed) {
    std::vector<Position> openings;  // the other columns are their mirror images
    while (int(openings.size()) <= CODINGAME.width / 2) {
        openings.push_back(afterDrop(empty, int(openings.size())));
    }
    std::vector<Sides> sides = weighOpenings(engine, openings, asked, allowed);
    Result best = sides[0].reply;
    best.score = -WIN;
    best.nodes = 0;
    best.depth++;
    for (int column = 0; column < int(sides.size()); column++) {
        int score = std::min(sides[column].reply.score, sides[column].owning);
        if (score > best.score) best.move = moveOf(squareAt(column, 0), FIRST);
        best.score = std::max(best.score, score);
        best.nodes += sides[column].reply.nodes;
    }
    return best;
}

// The second player's first action. A steal is NO_MOVE.
inline Result replyOrSteal(Engine& engine, const Position& opening, double asked, double allowed) {
    Sides sides = weighOpenings(engine, std::vector<Position>(1, opening), asked, allowed)[0];
    if (sides.owning > sides.reply.score) {
        sides.reply.move = NO_MOVE;
        sides.reply.score = sides.owning;
    }
    return sides.reply;
}

// `ids` is the first line: ours, and then the opponent's. Id 0 moves first.
inline int serveCodinGame(Engine& engine, const std::string& ids) {
    int ownId = Words(ids).integer(0, 1);
    std::string index;
    for (bool isFirstTurn = true; readMessage(index); isFirstTurn = false) {
        double asked = milliseconds();
        double allowed = isFirstTurn ? FIRST_TURN_TIME : TURN_TIME;
        Position position = readTurn(char('0' + ownId));
        int pieces = countPieces(position);
        Result result;
        if (pieces == 0) {
            result = chooseOpening(engine, position, asked, allowed);
        } else if (pieces == 1 && ownId == 1) {
            result = replyOrSteal(engine, position, asked, allowed);
        } else {
            result = engine.think(position, asked, allowed);
        }
        std::cerr << report(position, result) + "\n";
        if (result.move == NO_MOVE) {
            std::cout << "STEAL" << std::endl;
        } else {
            std::cout << columnOf(squareOf(result.move)) << std::endl;
        }
    }
    return 0;
}

inline int serve(Engine& engine) {
    std::string request;
    if (!readMessage(request)) return 0;
    if (request.find("ANALYZE") == 0) return serveAnalysis(engine, request);
    return serveCodinGame(engine, request);
}
