"""Runs in the service's own Python kernel, and passes one request to the keeper."""

import json
import os
import socket
import sys
import time


def knock(folder: str, request: str, patience: float) -> None:
    """Prints the keeper's answer, or what is needed to start one. It waits for one to appear."""
    address = folder + "/socket"
    deadline = time.monotonic() + patience
    while not os.path.exists(address):
        if time.monotonic() >= deadline:
            print(json.dumps({"absent": True, "python": sys.executable, "home": os.getcwd()}))
            return
        time.sleep(0.01)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(20)
            connection.connect(address)
            connection.sendall(request.encode() + b"\n")
            with connection.makefile("rb") as stream:
                answer = stream.readline(1 << 20).decode()
    except (OSError, ValueError):
        answer = ""
    print(answer.strip() or json.dumps({"ended": "died"}))
