"""Pauses background work that uses too much CPU time between two cells."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from sandbox_guest.supervisor import processes
from sandbox_guest.supervisor.cgroup import Cgroup
from sandbox_guest.supervisor.loop import Loop

# Counting begins this long after a cell, so that cells in quick succession pay nothing for it.
_CHECK_SECONDS = 0.5
_PAUSED_CHECK_SECONDS = 2
# The CPU time that a paused sandbox may use before its processes are looked at.
_PAUSED_ALLOWANCE_SECONDS = 0.25
# What processes may use on their way to a stop.
_STOPPING_SECONDS = 0.1
_MAX_ESCAPES = 3
# Longer than a file's reader may take.
_READER_SECONDS = 11


class IdleAllowance:
    """Counts the code's CPU time while no task runs, and stops its processes when that is spent.

    Each cell renews the allowance. Other tasks, such as a checkpoint, do not: the processes run
    during one, since it needs Python, and are stopped again at its end. The supervisor is never
    stopped, so files can be moved and JVMs can attach. Code can arrange for a SIGCONT of its own,
    so processes that keep running are killed in the end.
    """

    def __init__(self, loop: Loop, cgroup: Cgroup | None, on_action: Callable[[str], None]) -> None:
        self._loop = loop
        self._cgroup = cgroup
        self._on_action = on_action
        self._cores = os.cpu_count() or 1
        self._allowance = self._left = 0.0
        self._last_reading: float | None = None
        self._exempt_until = 0.0
        self._in_task = False
        self._action = ""  # What has been done since the last cell.
        self._paused = False
        self._used_when_paused = 0.0
        self._escapes = 0

    def renew(self, seconds: float) -> None:
        """Sets the allowance, and starts afresh as after a cell."""
        self._allowance = seconds
        self._resume()
        self.end_cell()

    def exempt_reader(self) -> None:
        """Keeps the process that reads a file for its summary from being counted or stopped."""
        self._exempt_until = time.monotonic() + _READER_SECONDS
        self._stop_counting()
        if not self._in_task:
            self._loop.after(_READER_SECONDS, self._check)

    def pause_again(self) -> None:
        """For when the supervisor itself sends SIGCONT to all, which is no escape."""
        if self._paused:
            self._paused = False
            self._loop.after(0, self._check)

    def begin_task(self) -> None:
        self._in_task = True
        self._loop.cancel(self._check)
        self._stop_counting()
        self._resume()

    def end_cell(self) -> str:
        """Returns what was done before the cell: "paused", "killed" or nothing."""
        self._in_task = False
        action, self._action = self._action, ""
        self._left = self._allowance
        self._last_reading = None
        self._escapes = 0
        self._loop.after(_CHECK_SECONDS, self._check)
        return action

    def end_other_task(self) -> None:
        self._in_task = False
        self._loop.after(0, self._check)

    def _check(self) -> None:
        if (exempt := self._exempt_until - time.monotonic()) > 0:
            self._loop.after(exempt, self._check)
            return
        self._charge()
        if self._paused and self._left <= 0:
            self._look_for_escape()
        elif not self._paused and (self._action or self._left <= 0):
            self._pause()
            self._record(self._action or "paused")
        soonest = max(_CHECK_SECONDS, self._left / self._cores)
        self._loop.after(_PAUSED_CHECK_SECONDS if self._paused else soonest, self._check)

    def _charge(self) -> None:
        if self._cgroup:
            reading = self._cgroup.cpu_nanos() / 1e9 - time.process_time()
        else:
            reading = processes.descendants_cpu_seconds()
        if self._last_reading is not None:
            self._left -= max(0, reading - self._last_reading)
        elif self._paused:  # A reader's time is no sign of an escape.
            self._used_when_paused = processes.descendants_cpu_seconds()
        self._last_reading = reading

    def _stop_counting(self) -> None:
        if self._last_reading is not None:
            self._charge()
            self._last_reading = None

    def _look_for_escape(self) -> None:
        """The group also counts processes from outside, such as relays and an operator's shell."""
        self._left = _PAUSED_ALLOWANCE_SECONDS
        if abs(processes.descendants_cpu_seconds() - self._used_when_paused) > _STOPPING_SECONDS:
            self._escapes += 1
            self._pause()
            if self._escapes >= _MAX_ESCAPES:
                processes.kill_descendants(set(), set())
                self._last_reading = None
                self._record("killed")

    def _pause(self) -> None:
        processes.stop_descendants()
        self._paused = True
        self._left = _PAUSED_ALLOWANCE_SECONDS
        self._used_when_paused = processes.descendants_cpu_seconds()

    def _resume(self) -> None:
        if self._paused:
            self._paused = False
            processes.continue_descendants()

    def _record(self, action: str) -> None:
        if action != self._action:
            self._action = action
            self._on_action(action)
