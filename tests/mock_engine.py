"""An outside engine for any protocol. Its arguments are the protocol, and then its quirks.

It takes the first empty square, and notes its process ids and each line that it reads.
"""

import os
import subprocess
import sys
import time

protocol, *quirks = sys.argv[1:]
pids = [os.getpid()]
sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]
for quirk, options in {
    "child": {},
    "group": {"process_group": 0},
    "session": {"start_new_session": True},
}.items():
    if quirk in quirks:
        pids.append(subprocess.Popen(sleeper, **options).pid)
with open("pids", "a") as file:
    print(*pids, file=file)
if "tell" in quirks:
    with open("given", "w") as file:
        given = {name: value for name, value in os.environ.items() if name.startswith("CK_PARAM")}
        print(repr([quirks, given]), file=file)


def say(text):
    end = "\r" if "cr" in quirks else "\n" if "lf" in quirks else "\r\n"
    if "chatter" in quirks:
        sys.stdout.buffer.write(
            b"\r\nMESSAGE caf\xe9 1,1 depth 3\r\n\r\ndebug 2,2\r\nEngine v1\r\n"
        )
    sys.stdout.buffer.write((text.lower() if "lower" in quirks else text).encode() + end.encode())
    sys.stdout.flush()


def read():
    line = sys.stdin.readline()
    with open("heard", "a") as file:
        file.write(line)
    while not line and "immortal" in quirks:
        time.sleep(60)
    return line.strip() if line else sys.exit()


def misbehave(pieces):
    """Faults wait for a few pieces, since an engine that never moves is an error."""
    if pieces < 2 and "at-once" not in quirks:
        return
    print("out of ideas", file=sys.stderr, flush=True)
    if "crash" in quirks:
        sys.exit(3)
    if "illegal" in quirks:
        say({"connectk": "ReturningTheMoveMade 99 0", "2c2": "(99,r)"}.get(protocol, "99,0"))
    if "error" in quirks:
        say("ERROR no move")
    while "flood" in quirks:
        sys.stdout.write("x" * 10_000)
    while "flood-errors" in quirks:
        sys.stderr.write("out of ideas " * 10_000)
    if "fallback" in quirks:
        print("MESSAGE ck-engine had to move before its search was loaded", file=sys.stderr)
    if "close" in quirks:
        os.close(1)
    while {"hang", "illegal", "error", "close"} & set(quirks):
        time.sleep(60)


def connectk():
    while (line := read()) != "end":
        _, _, height, _, _, _, _, *cells = map(int, line.split()[1:])
        misbehave(len(cells) - cells.count(0))
        say("ReturningTheMoveMade {} {}".format(*divmod(cells.index(0), height)))


def two_connect_two():
    squares = read().strip("()").split(",")[3:]
    misbehave(len(squares) - squares.count("s"))
    say(f"({squares.index('s') + 1},r)")


def gomocup():
    restarts = 0
    while True:
        command, _, rest = read().partition(" ")
        if command == "END" and "immortal" not in quirks:
            time.sleep(0.05)
            return say("MESSAGE bye") or open("ended", "w").close()
        if command in ("START", "RECTSTART") and "mute" not in quirks:
            sides = [int(side) for side in rest.split(",")]
            board, taken = [f"{x},{y}" for x in range(sides[0]) for y in range(sides[-1])], set()
            say("UNKNOWN" if command == "RECTSTART" and "square" in quirks else "OK")
        elif command == "RESTART":
            taken, restarts = set(), restarts + 1
            if "exit-on-restart" in quirks:
                return
            if "deaf-to-restart" not in quirks:
                say("UNKNOWN command" if "no-restart" in quirks else "OK")
        elif command in ("BEGIN", "TURN", "BOARD"):
            taken |= {rest} - {""}
            while command == "BOARD" and (line := read()) != "DONE":
                taken.add(line.rpartition(",")[0])
            misbehave(len(taken))
            if restarts == 5 and os.path.exists("freeze"):  # in the middle of its third pair
                open("frozen", "w").close()
                time.sleep(60)
            move = next(square for square in board if square not in taken)
            if "suggest" in quirks:
                say(f"SUGGEST {move}")
                move = read().removeprefix("PLAY ")
            taken.add(move)
            say(move)


{"connectk": connectk, "2c2": two_connect_two, "gomocup": gomocup}[protocol]()
