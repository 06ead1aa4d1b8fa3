/**
 * Each board's name, then the numbers that Tables.read() takes. They are text because a class file
 * holds only about 8,000 numbers as code, and in chunks because a string holds 65,535 bytes.
 */
final class Data {
    static final String[] TABLES = {
        // The export puts the tables here.
    };
}
