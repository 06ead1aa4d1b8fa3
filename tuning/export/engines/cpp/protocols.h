// ================================================================================================
// The protocols
// ================================================================================================

const double FOREVER = 1e15;

// How much of a deadline to think for. The rest is for the pipes and for a busy machine. The first
// move also has to pay for starting the program, which no clock in here can see.
inline double thinkingTime(double deadline, bool isFirstMove) {
    if (isFirstMove) return std::max(deadline - 300, deadline / 3);
    return std::max(0.97 * deadline - 20, deadline / 3);
}

// Reads up to `end`, in capitals and without surrounding space. Empty lines are skipped.
inline bool readMessage(std::string& message, char end = '\n') {
    while (std::getline(std::cin, message, end)) {
        for (size_t at = 0; at < message.size(); at++) {
            message[at] = char(std::toupper(static_cast<unsigned char>(message[at])));
        }
        message.erase(message.find_last_not_of(" \t\r\n") + 1);
        message.erase(0, message.find_first_not_of(" \t\r\n"));
        if (!message.empty()) return true;
    }
    return false;
}

// The words of a message, which spaces or commas separate.
class Words {
public:
    explicit Words(std::string message) {
        std::replace(message.begin(), message.end(), ',', ' ');
        stream.str(message);
    }

    bool atEnd() { return (stream >> std::ws).eof(); }

    std::string next() {
        std::string word;
        stream >> word;
        return word;
    }

    // Whether the next word is a finite number. Some libraries would read "nan" and "inf" too.
    bool read(double& value) { return stream >> value && -1e300 < value && value < 1e300; }

    double number() {
        double value;
        if (!read(value)) throw std::runtime_error("a number is missing");
        return value;
    }

    int integer(int least, int most) {
        double value = number();
        if (value < least || value > most || value != int(value)) {
            throw std::runtime_error("a number is out of range");
        }
        return int(value);
    }

    void finish() {
        if (!atEnd()) throw std::runtime_error("the message is too long");
    }

private:
    std::istringstream stream;
};

// What a search found, in the units of `ck analyze`: "depth 9, score +0.25, nodes 51200".
inline std::string report(const Position& position, const Result& result) {
    int movesToEnd = WIN - std::abs(result.score) - countPieces(position);
    std::ostringstream text;
    text.precision(4);
    text << "depth " << result.depth << ", score ";
    if (movesToEnd <= position.game.area()) {
        text << (result.score > 0 ? "win in " : "loss in ") << movesToEnd;
    } else {
        text << std::showpos << result.score / scaleOf(position.game) << std::noshowpos;
    }
    text << ", nodes " << result.nodes;
    return text.str();
}

// ---- Analysis, for checking this program against `ck analyze` ----

// A request is `analyze DEPTH WIDTH HEIGHT K GRAVITY NEUTRAL` and the cells of a Position. The
// reply is the score in the units of the table, and the number of nodes. To `analyzenodes NODES`
// and the same, the reply adds the move, and the nodes of the finished iterations.
inline int serveAnalysis(Engine& engine, std::string request) {
    do {
        Words words(request);
        bool byNodes = words.next() == "ANALYZENODES";
        int most = words.integer(1, byNodes ? 1000000000 : 1000);
        Limit limit = {byNodes ? ANY_DEPTH : std::min(most, 999), byNodes ? most : 1e15, FOREVER};
        engine.cap = limit;
        Position position;
        Game& game = position.game;
        game.width = words.integer(1, MAX_SIDE);
        game.height = words.integer(1, MAX_SIDE);
        game.k = words.integer(2, MAX_K);
        game.gravity = words.integer(0, 1) == 1;
        game.neutral = words.integer(0, game.gravity && game.k == 4) == 1;
        position.turn = 0;
        for (int cell = 0; cell < game.area(); cell++) {
            position.cells.push_back(words.integer(EMPTY, game.neutral ? NEUTRAL : SECOND));
            position.turn ^= position.cells[cell] != EMPTY;
        }
        Result result = engine.think(position, milliseconds(), FOREVER);
        std::cout << result.score << " " << result.nodes;
        if (byNodes) std::cout << " " << result.move << " " << result.finishedNodes;
        std::cout << std::endl;
    } while (readMessage(request));
    return 0;
}
