"""Runs by exec in a pod's other container. It gives its streams to the sandbox, and ends with it."""

import os
import select
import signal
import socket
import sys
import time

ADDRESS = "\0skillyard"
CONNECT_SECONDS = 30
HEARTBEAT_SECONDS = 2

link = socket.socket(socket.AF_UNIX)
deadline = time.monotonic() + CONNECT_SECONDS
while link.connect_ex(ADDRESS):
    if time.monotonic() > deadline:
        sys.exit("its first process did not start.")
    time.sleep(0.02)
socket.send_fds(link, [b"s"], [0, 1, 2])
try:
    while not select.select([link], [], [], HEARTBEAT_SECONDS)[0]:
        os.write(2, b"\0")
finally:
    # Ends this container too, and with it the pod.
    os.kill(1, signal.SIGTERM)
