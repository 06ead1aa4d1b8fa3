/** The numbers that steer a search. Scores are in the units of the table. */
final class Settings {
    // Those of a search to a fixed depth, and of a board without weights.
    static final Settings PLAIN =
            new Settings(0, 0, 0, 9, 0, 0, 1, 0, 80, 15, 64, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    final int reduction; // how far below alpha a move must score to lose one ply; 0 for never
    final int lateness; // what each place in the list of moves adds to that distance
    final int razoring; // how far above beta a move must score to lose one ply; 0 for never
    // The rest are for a selective search, except for `steepness` and `window`.
    final int moves, growth; // how many moves are tried at depth 1, and how many more for 16 plies
    final boolean defenses; // whether only threats and defenses are tried against a double threat
    final int fours; // how many single threats may lead up to a double threat, at a leaf
    // What a square's priority gains: as the killer, and from each line that misses 2, 3 or 4.
    final int killer, attack2, attack3, block2, block3, attack4, block4;
    final int steepness; // the percentage by which that distance below alpha grows with each ply
    final int window; // how near the last iteration's score the next is expected; 0 for anywhere
    final int threes; // what is taken from that distance for a move that makes a three
    final boolean blocks; // whether a forced block costs no depth
    final boolean recall; // whether the table corrects the score by which a move is reduced
    final int doubt; // the percentage of its depth that a position loses without a move in the table
    final int history; // the weight of a square's merit in its priority

    Settings(int... numbers) {
        reduction = numbers[0];
        lateness = numbers[1];
        razoring = numbers[2];
        moves = numbers[3];
        growth = numbers[4];
        defenses = numbers[5] != 0;
        fours = numbers[6];
        killer = numbers[7];
        attack2 = numbers[8];
        attack3 = numbers[9];
        block2 = numbers[10];
        block3 = numbers[11];
        attack4 = numbers[12];
        block4 = numbers[13];
        steepness = numbers[14];
        window = numbers[15];
        threes = numbers[16];
        blocks = numbers[17] != 0;
        recall = numbers[18] != 0;
        doubt = numbers[19];
        history = numbers[20];
    }
}
