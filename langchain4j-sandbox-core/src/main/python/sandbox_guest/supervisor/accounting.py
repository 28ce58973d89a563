"""Tells the meter and the idle allowance of each task, and the JVMs of what those find."""

from collections.abc import Callable

from sandbox_guest.frames import Header
from sandbox_guest.supervisor import cgroup, memory
from sandbox_guest.supervisor.idle import IdleAllowance
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.usage import Meter


class Accounting:
    """Without a control group of its own, a sandbox has an idle allowance but no figures."""

    def __init__(self, loop: Loop, config: Header, broadcast: Callable[[Header], None]) -> None:
        self._broadcast = broadcast
        # gVisor's groups count the time that a process was runnable, however little of it ran.
        counted = config["confined"] and not memory.is_gvisor()
        group = cgroup.find(config["memoryBytes"]) if counted else None
        self._meter = Meter(loop, group, self._report) if group else None
        self.idle = IdleAllowance(loop, group, lambda action: self._report(idleCpu=action))
        self.idle.renew(config["idleCpuMillis"] / 1000)

    def restart(self, lease: Header) -> None:
        """Begins anew for the sandbox's owner, who does not pay for its time in the warm pool."""
        self.idle.renew(lease["idleCpuMillis"] / 1000)
        if self._meter:
            self._meter.restart()

    def with_totals(self, header: Header) -> Header:
        return {**header, "totals": self._meter.totals()} if self._meter else header

    def begin_task(self, kind: str) -> None:
        self.idle.begin_task()
        if self._meter and kind == "cell":
            self._meter.begin_cell()

    def end_task(self, kind: str, result: Header) -> None:
        """Adds to a cell's result what it used, and what was done to background work before it."""
        if kind != "cell":
            self.idle.end_other_task()
            return
        if self._meter:
            self._meter.end_cell(result)
        if action := self.idle.end_cell():
            result["idleCpu"] = action

    def _report(self, **fields: str) -> None:
        self._broadcast(self.with_totals({"type": "usage", **fields}))
