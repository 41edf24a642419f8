"""A sandbox's first process, given to `python3 -c`. Its first line of input holds the guest program."""

import importlib
import json
import os
import sys

FILES_DIR = "/sandbox"
USER = 1000

# The guest kills every other process that it can see.
if os.getpid() != 1:
    sys.exit("The guest must be the first process of its own namespace.")

# Root only under bubblewrap started by root, and in a container that has a meter. All rights go with it.
if os.getgid() == 0:
    os.setgroups([])
    os.setgid(USER)
if os.getuid() == 0:
    os.setuid(USER)

start = json.loads(sys.stdin.buffer.readline())
for name, text in start.pop("files").items():
    path = os.path.join(FILES_DIR, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)

sys.path[0] = FILES_DIR
importlib.import_module("skillyard_guest.main").main(**start)
