"""The limit on the Python worker's memory, once variables have used up the sandbox's."""

import resource
import subprocess
import sys

import pytest

from sandbox_guest.supervisor.memory import MemoryGuard

HOLDER = """
held = b'x' * (100 << 20)
while line := input():
    exec(line)
    print('done', flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_the_next_cell_keeps_its_headroom_but_not_what_it_frees():
    guard = MemoryGuard(120 << 20, [])
    command = [sys.executable, "-c", HOLDER]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as own:

        def limit_after(code, *, idle):
            print(code, file=own.stdin, flush=True)
            assert own.stdout.readline() == "done\n"
            guard.adjust(own.pid, [], idle=idle)
            return resource.prlimit(own.pid, resource.RLIMIT_DATA)[0]

        between_cells = limit_after("pass", idle=True)

        assert between_cells > 116 << 20
        assert limit_after("more = b'x' * (4 << 20)", idle=False) == between_cells
        assert limit_after("del held", idle=False) < 100 << 20
        own.kill()
