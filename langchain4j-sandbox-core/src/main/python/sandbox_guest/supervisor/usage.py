"""Measures the CPU time and peak memory of each cell, and of the whole sandbox."""

from collections.abc import Callable

from sandbox_guest.frames import Header
from sandbox_guest.supervisor.cgroup import Cgroup
from sandbox_guest.supervisor.loop import Loop

_SAMPLE_SECONDS = 0.025
_GROWING_SAMPLE_SECONDS = 0.002
_GROWTH_BYTES = 512 << 10
_REPORT_SECONDS = 1
_QUIET_REPORT_SECONDS = 5
_NOTABLE_NANOS = 10_000_000


class Meter:
    """Reads the control group, and calls `report` when the totals have grown.

    The group's high-water mark cannot be reset from inside. A cell that raises it has that as its
    exact peak. For any other, the peak is the largest of its samples, which are taken much more
    often while the memory grows.
    """

    def __init__(self, loop: Loop, cgroup: Cgroup, report: Callable[[], None]) -> None:
        self._loop = loop
        self._cgroup = cgroup
        self._report = report
        self._first_nanos = self._cell_nanos = self._reported_nanos = 0
        self._memory = self._high_water = self._peak = self._cell_peak = 0
        self._quiet = False
        loop.after(_REPORT_SECONDS, self._report_if_grown)

    def restart(self) -> None:
        """Leaves all that has been used so far out of the totals."""
        self._sample()
        self._peak = self._memory
        self._first_nanos = self._cgroup.cpu_nanos()

    def totals(self) -> Header:
        self._sample()
        return self._totals(self._cgroup.cpu_nanos())

    def begin_cell(self) -> None:
        self._sample()
        self._cell_peak = self._memory
        self._cell_nanos = self._cgroup.cpu_nanos()
        self._loop.after(_SAMPLE_SECONDS, self._follow_cell)
        if self._quiet:
            self._quiet = False
            self._loop.after(_REPORT_SECONDS, self._report_if_grown)

    def end_cell(self, result: Header) -> None:
        """Adds the cell's figures and the totals to its result."""
        self._loop.cancel(self._follow_cell)
        self._sample()
        nanos = self._cgroup.cpu_nanos()
        result["cpuNanos"] = nanos - self._cell_nanos
        result["peakBytes"] = self._cell_peak
        result["totals"] = self._totals(nanos)

    def _totals(self, nanos: int) -> Header:
        return {"cpuNanos": nanos - self._first_nanos, "peakBytes": self._peak}

    def _sample(self) -> None:
        most = self._memory = self._cgroup.memory_bytes()
        high_water = self._cgroup.high_water_bytes()
        if high_water > self._high_water:
            most = self._high_water = high_water
        if most > self._cell_peak:
            self._cell_peak = most
        if most > self._peak:
            self._peak = most

    def _follow_cell(self) -> None:
        before = self._memory
        self._sample()
        growing = self._memory - before > _GROWTH_BYTES
        self._loop.after(_GROWING_SAMPLE_SECONDS if growing else _SAMPLE_SECONDS, self._follow_cell)

    def _report_if_grown(self) -> None:
        nanos = self._cgroup.cpu_nanos()
        self._quiet = nanos - self._reported_nanos < _NOTABLE_NANOS
        if not self._quiet:
            self._reported_nanos = nanos
            self._report()
        delay = _QUIET_REPORT_SECONDS if self._quiet else _REPORT_SECONDS
        self._loop.after(delay, self._report_if_grown)
