// ================================================================================================
// The game
// ================================================================================================

const int MAX_SIDE = 30;
const int MAX_K = 15;

enum Piece { EMPTY, FIRST, SECOND, NEUTRAL };  // The player in seat 0 has FIRST, seat 1 SECOND.

// A square is 32 * column + row, from 0 at the bottom left. A move is 4 * square + piece.
const int SQUARES = 32 * 32;
const int MOVES = 4 * SQUARES;
const int NO_SQUARE = -1, NO_MOVE = 0;

inline int squareAt(int column, int row) { return 32 * column + row; }
inline int columnOf(int square) { return square >> 5; }
inline int rowOf(int square) { return square & 31; }
inline int moveOf(int square, int piece) { return 4 * square + piece; }
inline int squareOf(int move) { return move >> 2; }
inline int pieceOf(int move) { return move & 3; }

// The place of the lowest bit that is set. There must be one.
inline int lowestBit(unsigned bits) {
#ifdef __GNUC__
    return __builtin_ctz(bits);
#else
    int place = 0;
    while (!(bits >> place & 1)) place++;
    return place;
#endif
}

inline int countBits(unsigned bits) {
    int count = 0;
    for (; bits; bits &= bits - 1) count++;
    return count;
}

struct Game {
    int width, height, k;
    bool gravity;
    bool neutral;  // 2-Connect-2: a line wins with two of a player's pieces and two neutral ones

    int area() const { return width * height; }

    // Whether there are so many moves that the search must choose among them.
    bool isSelective() const { return !gravity && area() > 36; }

    bool contains(int column, int row) const {
        return 0 <= column && column < width && 0 <= row && row < height;
    }

    // Zugzwang is about the rows that have an odd number of squares above them.
    bool isOdd(int row) const { return gravity && (height - 1 - row) % 2 == 1; }

    // The seat that gets a row's squares if the last column is filled in turns.
    int seatGiven(int row) const { return (area() - height + row) % 2; }

    // How far the middle of two squares is from the center, from 0 to 3. With gravity, only across.
    int ringBetween(int one, int other) const {
        int across = 4 * std::abs(columnOf(one) + columnOf(other) + 1 - width) / width;
        int up = 4 * std::abs(rowOf(one) + rowOf(other) + 1 - height) / height;
        return gravity ? across : std::max(across, up);
    }

    // The large board whose tables also serve this one. With gravity it has the same parities.
    Game standIn() const {
        Game large = {20 - gravity * area() % 2, 20 - gravity * height % 2, k, gravity, neutral};
        return large;
    }

    std::string name() const {
        std::ostringstream text;
        text << width << "x" << height;
        if (neutral) {
            text << "-2c2";
        } else {
            text << "k" << k << (gravity ? "" : "-nogravity");
        }
        return text.str();
    }
};

struct Position {
    Game game;
    std::vector<int> cells;  // the pieces, column by column from the left, bottom first
    int turn;                // the seat to move
};

inline int countPieces(const Position& position) {
    const std::vector<int>& cells = position.cells;
    return int(cells.size() - std::count(cells.begin(), cells.end(), int(EMPTY)));
}
