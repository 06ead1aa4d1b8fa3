// ---- UC Irvine's Connect-K shell: each request holds the whole position ----

inline Position readConnectK(Words& words, double& deadline) {
    Position position;
    Game& game = position.game;
    if (words.next() != "MAKEMOVEWITHSTATE:") throw std::runtime_error("unknown request");
    game.neutral = false;
    game.gravity = words.integer(0, 1) == 1;
    game.width = words.integer(1, MAX_SIDE);
    game.height = words.integer(1, MAX_SIDE);
    int lastColumn = words.integer(-1, game.width - 1);
    int lastRow = words.integer(-1, game.height - 1);
    deadline = words.number();
    game.k = words.integer(2, MAX_K);
    std::vector<int> signs(game.area());
    for (int cell = 0; cell < game.area(); cell++) signs[cell] = words.integer(-1, 1);
    words.finish();

    // Our pieces should be 1, but the shell's return games can swap the signs. The last move is
    // always the opponent's.
    bool swapped = game.contains(lastColumn, lastRow) &&
                   signs[lastColumn * game.height + lastRow] == 1;
    int own = swapped ? -1 : 1;
    position.turn = -own * std::accumulate(signs.begin(), signs.end(), 0);
    if (position.turn != 0 && position.turn != 1) {
        throw std::runtime_error("by the counts of pieces, it is not our turn");
    }
    for (int cell = 0; cell < game.area(); cell++) {
        int piece = signs[cell] == own ? FIRST + position.turn : SECOND - position.turn;
        position.cells.push_back(signs[cell] ? piece : int(EMPTY));
    }
    return position;
}

inline int serveConnectK(Engine& engine, std::string request) {
    int status = 0;
    bool isFirstMove = true;
    do {
        if (request == "END") break;
        try {
            double asked = milliseconds(), deadline;
            Words words(request);
            Position position = readConnectK(words, deadline);
            double allowed = deadline < 0 ? 5000 : thinkingTime(deadline, isFirstMove);
            Result result = engine.think(position, asked, allowed);
            int square = squareOf(result.move);
            engine.warn(std::cout, "", "\n");  // the shell logs the lines that are not moves
            std::cout << report(position, result) << "\n";
            std::cout << "ReturningTheMoveMade " << columnOf(square) << " " << rowOf(square)
                      << std::endl;
        } catch (const std::runtime_error& error) {
            std::cerr << "error: " << error.what() << std::endl;
            status = 2;
        }
        isFirstMove = false;
    } while (readMessage(request));
    return status;
}

// ---- The 2-Connect-2 controller: one move for each run of the program, and we are red ----

inline int serveTwoConnectTwo(Engine& engine) {
    std::string request;
    readMessage(request, ')');
    double asked = milliseconds();
    Words words(request.substr(1));
    Position position;
    Game& game = position.game;
    game.gravity = game.neutral = true;
    game.k = 4;
    game.width = words.integer(4, MAX_SIDE);
    game.height = words.integer(4, MAX_SIDE);
    words.integer(0, game.width);  // the last move
    position.turn = (game.area() - int(std::count(request.begin(), request.end(), 'S'))) % 2;
    std::string letters = position.turn == 0 ? "SRBG" : "SBRG";  // in the order of Piece
    position.cells.resize(game.area());
    for (int row = game.height - 1; row >= 0; row--) {
        for (int column = 0; column < game.width; column++) {
            std::string word = words.next();
            if (word.size() != 1 || letters.find(word) == std::string::npos) {
                throw std::runtime_error("each square needs one of r, b, g and s");
            }
            position.cells[column * game.height + row] = int(letters.find(word));
        }
    }
    words.finish();
    // A game may take 20 minutes and a move 3. No run knows what earlier ones spent, so each takes
    // an equal share of the longest game.
    double share = std::min(20 * 60000.0 / ((game.area() + 1) / 2), 3 * 60000.0);
    Result result = engine.think(position, asked, 0.95 * share);
    int move = result.move;
    engine.warn(std::cerr, "", "\n");
    std::cerr << report(position, result) << std::endl;
    std::cout << "(" << columnOf(squareOf(move)) + 1 << ","
              << (pieceOf(move) == NEUTRAL ? "g" : "r") << ")" << std::endl;
    return 0;
}

// ---- Gomocup: freestyle gomoku. Its manager reads standard error too, so that stays silent ----

class Gomocup {
public:
    explicit Gomocup(Engine& player)
        : engine(player), turnTime(5000), matchTime(0), timeLeft(FOREVER), rule(0),
          maxDepth(0), maxNodes(0) {
        Game none = {0, 0, 5, false, false};
        game = none;
    }

    int serve(std::string message) {
        do {
            std::string reply;
            try {
                Words words(message);
                std::string command = words.next();
                if (command == "END") break;
                reply = answer(command, words);
            } catch (const std::runtime_error& error) {
                reply = std::string("ERROR ") + error.what();
            }
            if (!reply.empty()) std::cout << reply << LINE_END << std::flush;
        } while (readMessage(message));
        return 0;
    }

private:
    enum Stone { NONE, OWN, OTHER };

    Engine& engine;
    Game game;
    std::vector<int> stones;
    double turnTime, matchTime, timeLeft, rule, maxDepth, maxNodes;

    std::string answer(const std::string& command, Words& words) {
        if (command == "START" || command == "RECTSTART") {
            int width = words.integer(5, MAX_SIDE);
            return start(width, words.atEnd() ? width : words.integer(5, MAX_SIDE));
        }
        if (command == "RESTART") return start(started().width, started().height);
        if (command == "BEGIN") return move(stones);
        if (command == "TURN") {
            std::vector<int> after = stones;
            place(after, readCell(words), OTHER);
            return move(after);
        }
        if (command == "BOARD") return move(readBoard());
        if (command == "TAKEBACK") {
            int cell = readCell(words);
            if (stones[cell] == NONE) throw std::runtime_error("there is no stone to take back");
            stones[cell] = NONE;
            return "OK";
        }
        if (command == "INFO") {
            note(words);
            return "";
        }
        if (command == "ABOUT") return std::string("name=\"") + NAME + "\", version=\"1\"";
        return "UNKNOWN command";
    }

    std::string start(int width, int height) {
        game.width = width;
        game.height = height;
        stones.assign(game.area(), NONE);
        timeLeft = matchTime > 0 ? matchTime : FOREVER;
        engine.prepare(game);
        return "OK";
    }

    const Game& started() const {
        if (stones.empty()) throw std::runtime_error("no game has been started");
        return game;
    }

    // The protocol allows no answer to INFO, so a value that is no number is passed over.
    void note(Words& words) {
        std::string key = words.next();
        double value;
        if (!words.read(value)) return;
        if (key == "TIMEOUT_TURN") turnTime = value;
        if (key == "TIME_LEFT") timeLeft = value;
        if (key == "RULE") rule = value;
        if (key == "MAX_DEPTH") maxDepth = value;
        if (key == "MAX_NODE") maxNodes = value;
        if (key == "TIMEOUT_MATCH") {
            matchTime = value;
            timeLeft = value > 0 ? std::min(timeLeft, value) : FOREVER;
        }
    }

    int readCell(Words& words) const {
        int x = words.integer(0, started().width - 1);
        return x * game.height + words.integer(0, game.height - 1);
    }

    static void place(std::vector<int>& board, int cell, int stone) {
        if (board[cell] != NONE) throw std::runtime_error("the square is taken");
        board[cell] = stone;
    }

    // Reads on to DONE before it looks at a line, so that an error leaves none of them behind.
    std::vector<int> readBoard() const {
        std::vector<std::string> lines;
        for (std::string line; readMessage(line) && line != "DONE";) lines.push_back(line);
        std::vector<int> board(started().area(), NONE);
        for (size_t at = 0; at < lines.size(); at++) {
            Words words(lines[at]);
            int cell = readCell(words);
            place(board, cell, words.integer(OWN, OTHER));
        }
        return board;
    }

    std::string move(const std::vector<int>& board) {
        double asked = milliseconds();
        if (rule != 0) throw std::runtime_error("only freestyle gomoku (rule 0) is played");
        Position position = {started(), board, 0};
        position.turn = std::count(board.begin(), board.end(), int(OWN)) <
                        std::count(board.begin(), board.end(), int(OTHER));
        for (int cell = 0; cell < game.area(); cell++) {
            if (board[cell] == OWN) position.cells[cell] = FIRST + position.turn;
            if (board[cell] == OTHER) position.cells[cell] = SECOND - position.turn;
        }
        // A move takes at most a twentieth of the time left, so the clock never runs out.
        double allowed = thinkingTime(std::min(turnTime, timeLeft / 20), false);
        Result result = engine.think(position, asked, allowed, maxDepth, maxNodes);
        int square = squareOf(result.move);
        engine.warn(std::cout, "MESSAGE ", LINE_END);
        std::cout << "MESSAGE " << report(position, result) << LINE_END;
        stones = board;
        stones[columnOf(square) * game.height + rowOf(square)] = OWN;
        timeLeft -= milliseconds() - asked;
        std::ostringstream reply;
        reply << columnOf(square) << "," << rowOf(square);
        return reply.str();
    }
};

// The first request shows which protocol is spoken.
inline int serve(Engine& engine) {
    // Skip spaces, and the bytes of a byte-order mark.
    while (std::isspace(std::cin.peek()) || std::cin.peek() > 127) std::cin.get();
    if (std::cin.peek() == '(') return serveTwoConnectTwo(engine);
    std::string request;
    if (!readMessage(request)) return 0;
    if (request.find("MAKEMOVE") == 0) return serveConnectK(engine, request);
    if (request.find("ANALYZE") == 0) return serveAnalysis(engine, request);
    return Gomocup(engine).serve(request);
}
