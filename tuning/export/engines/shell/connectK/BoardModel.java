package connectK;

import java.awt.Point;

/** A stand-in for the shell's class, with the methods that an entry may call. */
public class BoardModel {
    private final int width, height, k;
    private final boolean gravity;
    private final int[] cells;
    private final Point lastMove;

    /** The cells go column by column, bottom first: 0 empty, 1 first mover, 2 second. */
    public BoardModel(int width, int height, int k, boolean gravity, int[] cells, Point lastMove) {
        this.width = width;
        this.height = height;
        this.k = k;
        this.gravity = gravity;
        this.cells = cells;
        this.lastMove = lastMove;
    }

    public int getWidth() { return width; }
    public int getHeight() { return height; }
    public int getkLength() { return k; }
    public boolean gravityEnabled() { return gravity; }
    public byte getSpace(int x, int y) { return (byte) cells[x * height + y]; }
    public Point getLastMove() { return lastMove; }
}
