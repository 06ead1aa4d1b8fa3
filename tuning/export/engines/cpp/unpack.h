// ================================================================================================
// Unpacking tables that had to be small: base 85, and under that a raw LZMA stream
// ================================================================================================

// Reads bits from LZMA's range coder. Each bit comes with its odds of being 0, which it updates.
class RangeDecoder {
public:
    explicit RangeDecoder(const char* text) : at(text), bytesLeft(0), range(~0u), code(0) {
        for (int count = 0; count < 5; count++) code = code << 8 | nextByte();
    }

    int bit(int& odds) {
        uint32_t bound = (range >> 11) * odds;
        int one = code >= bound;
        code -= one ? bound : 0;
        range = one ? range - bound : bound;
        odds += one ? -(odds >> 5) : (2048 - odds) >> 5;
        refill();
        return one;
    }

    // A number, highest bit first. Each bit has its own odds for all that can come before it.
    int number(int* odds, int bits) {
        int node = 1;
        while (node < 1 << bits) node = 2 * node + bit(odds[node]);
        return node - (1 << bits);
    }

    // Likewise, lowest bit first.
    int reversed(int* odds, int bits) {
        int forward = number(odds, bits), backward = 0;
        for (; bits; bits--, forward >>= 1) backward = 2 * backward + (forward & 1);
        return backward;
    }

    // A number whose bits all have even odds.
    uint32_t plain(int bits) {
        uint32_t value = 0;
        for (; bits; bits--) {
            range >>= 1;
            value = 2 * value + (code >= range);
            if (code >= range) code -= range;
            refill();
        }
        return value;
    }

private:
    const char* at;
    int bytesLeft;
    uint32_t word, range, code;

    void refill() {
        if (range >> 24) return;
        range <<= 8;
        code = code << 8 | nextByte();
    }

    // Five digits make four bytes.
    int nextByte() {
        const char* digits =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>.@^_`{|}~";
        if (!bytesLeft) {
            word = 0;
            for (int count = 0; count < 5; count++) {
                word = 85 * word + uint32_t(std::strchr(digits, *at++) - digits);
            }
            bytesLeft = 4;
        }
        return word >> 8 * --bytesLeft & 255;
    }
};

// The stream is letters, and matches: copies of earlier text. It is made with lc=3, lp=0 and pb=0.
class Unpacker {
public:
    explicit Unpacker(const char* packed) : in(packed), state(0) {
        for (int kind = 0; kind < KINDS; kind++) std::fill_n(odds[kind], 768, 1024);
        std::fill_n(recent, 4, 0u);
    }

    std::string run() {
        for (;;) {
            if (!in.bit(odds[IS_MATCH][state])) {
                readLetter();
                continue;
            }
            int length = in.bit(odds[IS_REPEAT][state]) ? readRepeat() : readMatch();
            if (recent[0] == ~0u) return text;
            while (length--) text += copied();
        }
    }

private:
    enum {
        IS_MATCH, IS_REPEAT, IS_OLDER, IS_LONG, LENGTH, REPEAT_LENGTH, SLOT, MIDDLE, LOW_BITS,
        LETTER, KINDS = LETTER + 8
    };

    RangeDecoder in;
    std::string text;
    int odds[KINDS][768];
    int state;           // sums up what was read last: under 7 a letter, and otherwise a match
    uint32_t recent[4];  // the distances of the last matches, less 1

    char copied() const { return text[text.size() - 1 - recent[0]]; }

    // After a match, the letter that would have continued it helps for as long as the bits agree.
    void readLetter() {
        int* table = odds[LETTER + (text.empty() ? 0 : text[text.size() - 1] >> 5)];
        bool agrees = state >= 7;
        int node = 1;
        for (int place = 7; place >= 0; place--) {
            int expected = agrees ? copied() >> place & 1 : -1;
            int bit = in.bit(table[256 * (1 + expected) + node]);
            node = 2 * node + bit;
            agrees = bit == expected;
        }
        text += char(node - 256);
        state = state < 4 ? 0 : state < 10 ? state - 3 : state - 6;
    }

    int readLength(int* table) {
        if (!in.bit(table[0])) return 2 + in.number(table + 8, 3);
        if (!in.bit(table[1])) return 10 + in.number(table + 16, 3);
        return 18 + in.number(table + 256, 8);
    }

    // A match at a new distance. Returns its length.
    int readMatch() {
        int length = readLength(odds[LENGTH]);
        int slot = in.number(odds[SLOT] + 64 * std::min(length - 2, 3), 6), bits = slot / 2 - 1;
        uint32_t distance = slot < 4 ? slot : (2u + slot % 2) << bits;
        if (slot >= 14) {
            distance += in.plain(bits - 4) << 4;
            distance += in.reversed(odds[LOW_BITS], 4);
        } else if (slot >= 4) {
            distance += in.reversed(odds[MIDDLE] + 32 * slot, bits);
        }
        std::rotate(recent, recent + 3, recent + 4);
        recent[0] = distance;
        state = state < 7 ? 7 : 10;
        return length;
    }

    // A match at one of the recent distances. Returns its length.
    int readRepeat() {
        int age = 0;
        while (age < 3 && in.bit(odds[IS_OLDER][12 * age + state])) age++;
        std::rotate(recent, recent + age, recent + age + 1);
        bool isShort = age == 0 && !in.bit(odds[IS_LONG][state]);
        state = state >= 7 ? 11 : isShort ? 9 : 8;
        return isShort ? 1 : readLength(odds[REPEAT_LENGTH]);
    }
};

// The letters that a Reader takes. They last as long as the program.
inline const char* unpack(const char* packed) {
    static const std::string letters = Unpacker(packed).run();
    return letters.c_str();
}
