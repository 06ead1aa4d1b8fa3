// It plays in the Connect-K shell, Gomocup and the 2-Connect-2 controller, and tells them apart by
// the first request. A board that it has no tables for borrows those of a large one with the same K.
//
// In order: the game, the tables, the board, the moves, the threats, the search, the protocols, and
// the data.

// Judges often compile without -O, which would make the search several times slower.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE__)
#pragma GCC optimize("O3", "inline", "unroll-loops")
#endif

#include <stdint.h>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <iostream>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef _WIN32
const char* const LINE_END = "\n";  // Windows itself puts the CR in front.
#else
#include <sys/time.h>
const char* const LINE_END = "\r\n";
#endif

const char* const NAME = "TeamAI";

// The most that a move may take. The judge's clock always holds too.
const int MAX_DEPTH = 1000;
const double MAX_NODES = 1e15;
const double MAX_SECONDS = 1e9;

#include "game.h"
#include "tables.h"
#include "board.h"
#include "budget.h"
#include "moves.h"
#include "threats.h"
#include "search.h"
#include "protocols.h"
#include "tournaments.h"

// `--depth N` and `--time SECONDS` replace the limits above.
int main(int count, char** arguments) {
    try {
        Limit cap = {MAX_DEPTH, MAX_NODES, 1000 * MAX_SECONDS};
        for (int at = 1; at < count; at += 2) {
            std::string option = arguments[at];
            Words value(at + 1 < count ? arguments[at + 1] : "");
            if (option == "--depth") {
                cap.depth = value.integer(1, 1000);
            } else if (option == "--time") {
                cap.deadline = 1000 * value.number();
            } else {
                throw std::runtime_error("the options are --depth N and --time SECONDS");
            }
        }
        Engine engine(cap);
        return serve(engine);
    } catch (const std::runtime_error& error) {
        std::cerr << "error: " << error.what() << std::endl;
        return 2;
    }
}

// ================================================================================================
// The data: each board's name, then the numbers that Tables::read() takes
// ================================================================================================

const char* const TABLES[] = {
    // The export puts the tables here.
    0};
