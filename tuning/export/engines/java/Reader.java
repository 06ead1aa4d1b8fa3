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

    /** A second series says, for each block of 32 numbers, how many blocks back its original is. */
    int[] nextList() {
        int[] list = nextSeries(), distances = nextSeries();
        for (int block = 0; block < distances.length; block++) {
            System.arraycopy(list, 32 * (block - distances[block]), list, 32 * block, 32);
        }
        return list;
    }

    /** A series begins with its length. Each 0 in it is followed by how many zeros it stands for. */
    private int[] nextSeries() {
        int[] series = new int[next()];
        for (int place = 0; place < series.length; ) {
            series[place] = next();
            place += series[place] != 0 ? 1 : next();
        }
        return series;
    }
}
