package connectK;

import java.awt.Point;

/** A stand-in for the shell's class. */
public abstract class CKPlayer {
    protected String teamName;
    protected byte player;
    protected BoardModel startState;

    public CKPlayer(byte player, BoardModel state) {
        this.player = player;
        startState = state;
    }

    public abstract Point getMove(BoardModel state);

    public abstract Point getMove(BoardModel state, int deadline);
}
