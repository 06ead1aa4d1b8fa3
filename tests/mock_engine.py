"""An outside engine that misbehaves as its first argument says. It notes its process ids."""

import os
import subprocess
import sys
import time

how = sys.argv[1]
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
with open("pids", "a") as file:
    print(os.getpid(), child.pid, file=file)
request = sys.stdin.readline()
print("out of ideas", file=sys.stderr, flush=True)
if how == "crash":
    sys.exit(3)
if how == "illegal":
    print("(99,r)" if request.startswith("(") else "ReturningTheMoveMade 99 0", flush=True)
while how == "flood":
    sys.stdout.write("x" * 10_000)
time.sleep(60)
