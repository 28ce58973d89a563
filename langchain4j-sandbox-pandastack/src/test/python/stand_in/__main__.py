"""Prints the port. Then it answers each line of JSON, a test's order, until its input closes."""

import json
import math
import sys
import threading
import time

from stand_in.routes import Server
from stand_in.service import ROW_DELAY_SECONDS, Fault, Json

server = Server()
service = server.service


def obey(order: Json) -> object:
    sandboxes = list(service.sandboxes.values())
    terminals = [terminal for sandbox in sandboxes for terminal in list(sandbox.terminals)]
    match order.pop("do"):
        case "list":
            return [{**sandbox.row(), **sandbox.lifecycle()} for sandbox in sandboxes]
        case "run":
            return service.sandboxes[order["id"]].machine.run(order["command"])["stdout"]
        case "crash":
            service.sandboxes[order["id"]].machine.stop()
        case "age":
            service.sandboxes[order["id"]].created_at -= order["seconds"]
        case "reap":
            service.reap(order["seconds"])
        case "delay rows":
            service.row_delay = order["seconds"]
        case "fail":
            server.faults.append(Fault(**order))
        case "faults left":
            return sum(fault.times for fault in server.faults)
        case "terminals":
            return len(terminals)
        case "cut":
            for terminal in terminals:
                terminal.cut()
        case "mute":
            for terminal in terminals:
                terminal.muted = True
        case "cut every":
            server.terminal_budget = order["bytes"]
        case "cuts":
            return server.cuts
        case "behave":
            server.faults.clear()
            server.terminal_budget = math.inf
            service.row_delay = ROW_DELAY_SECONDS
        case unknown:
            raise ValueError(unknown)
    return None


def reap_for_ever() -> None:
    while True:
        time.sleep(0.5)
        service.reap()


threading.Thread(target=server.serve_forever, daemon=True).start()
threading.Thread(target=reap_for_ever, daemon=True).start()
try:
    print(server.server_port, flush=True)
    for line in sys.stdin:
        print(json.dumps(obey(json.loads(line))), flush=True)
finally:
    service.reap(math.inf)
