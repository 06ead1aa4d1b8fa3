/**
 * Reads the numbers in Data.TABLES. They are in base 26, lowest digit first, with the last digit as
 * a capital. 0, 1, 2, 3, 4... stand for 0, -1, 1, -2, 2...
 */
final class Reader {
    private int chunk, at;

    Reader(int firstChunk) {
        chunk = firstChunk;
    }

    int next() {
        long number = 0;
        for (long place = 1; ; place *= 26) {
            if (at == Data.TABLES[chunk].length()) {
                chunk++;
                at = 0;
            }
            char letter = Data.TABLES[chunk].charAt(at++);
            number += place * (letter - (letter >= 'a' ? 'a' : 'A'));
            if (letter < 'a') return (int) (number % 2 == 1 ? -(number + 1) / 2 : number / 2);
        }
    }

    /** A list begins with its length. Each 0 in it is followed by how many zeros it stands for. */
    int[] nextList() {
        int[] list = new int[next()];
        for (int place = 0; place < list.length; ) {
            list[place] = next();
            place += list[place] != 0 ? 1 : next();
        }
        return list;
    }
}
