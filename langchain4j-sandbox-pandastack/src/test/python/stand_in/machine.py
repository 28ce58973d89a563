"""What stands for a microVM: namespaces in which commands run as root, on a throwaway disk.

It keeps the host's network, as a microVM has one, so that the tests can show it being denied.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
CONTROLLERS = ("memory", "cpu", "pids")
PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", sys.base_prefix, sys.prefix)
CACHES = ("/var/cache/fontconfig", "/sys/devices/system/cpu")

# All but the first are what a user's own template might be.
TEMPLATES = ("code-interpreter", "no-python", "no-namespaces", "no-cgroups")


def make_cgroups(name: str) -> dict[Path, Path]:
    """Returns new groups, each with the place where the machine sees it as its root group."""
    if (CGROUPS / "cgroup.controllers").exists():
        groups = {CGROUPS / name: CGROUPS}
    else:
        lines = Path("/proc/self/cgroup").read_text().splitlines()
        own = {c: path for _, cs, path in (s.split(":", 2) for s in lines) for c in cs.split(",")}
        groups = {CGROUPS / c / own[c].lstrip("/") / name: CGROUPS / c for c in CONTROLLERS}
    for group in groups:
        group.mkdir()
    return groups


class Machine:
    def __init__(self, name: str, template: str) -> None:
        self._cgroups = {} if template == "no-cgroups" else make_cgroups(f"pandastack-{name}")
        path = f"{sys.prefix}/bin:/usr/local/bin:/usr/bin:/bin"
        self._environment = {
            "HOME": "/root",
            "NODE_PATH": f"{sys.prefix}/lib/node_modules",
            "PATH": "/nowhere" if template == "no-python" else path,
            "TERM": "xterm-256color",
            "TEMPLATE_SECRET": "for root alone",
        }
        reading, writing = os.pipe()
        options = ["--unshare-pid", "--unshare-ipc", "--as-pid-1", "--info-fd", str(writing)]
        options += ["--proc", "/proc", "--dev", "/dev", "--dir", "/run", "--dir", "/root"]
        for folder in (*PROGRAMS, *CACHES):
            if os.path.realpath(folder) == f"/usr{folder}":
                options += ["--symlink", f"usr{folder}", folder]
            else:
                options += ["--ro-bind-try", folder, folder]
        for group, place in self._cgroups.items():
            options += ["--bind", str(group), str(place)]
        # Bash reaps orphans while it waits. Its input closes even if the stand-in is killed.
        self._init = subprocess.Popen(
            ["bwrap", *options, "/bin/bash", "-c", "echo up; read"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[writing],
            env={},
        )
        os.close(writing)
        assert self._init.stdout
        with os.fdopen(reading) as info, self._init.stdout as output:
            assert output.readline() == b"up\n", "bubblewrap failed"
            pid = json.load(info)["child-pid"]
        self._enter = ["/usr/bin/nsenter", f"--target={pid}", "-m", "-p", "-i", "--root", "--wd"]
        if template == "no-namespaces":
            self._enter += ["/usr/bin/setpriv", "--bounding-set=-sys_admin"]

    @property
    def alive(self) -> bool:
        return self._init.poll() is None

    def run(self, command: str) -> dict[str, object]:
        """As over SSH, it returns only when nothing holds the command's output open any more."""
        done = subprocess.run(
            [*self._enter, "/bin/sh", "-c", command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=self._environment,
            errors="replace",
        )
        return {"stdout": done.stdout, "stderr": done.stderr, "exit_code": done.returncode}

    def open_shell(self) -> tuple[int, subprocess.Popen[bytes]]:
        """An interactive shell on a terminal that echoes. Returns the terminal's other end too."""
        master, terminal = os.openpty()
        os.write(terminal, b"Linux pandastack 5.10\nLast login: never\n")
        shell = subprocess.Popen(
            [*self._enter, "/usr/bin/setsid", "--ctty", "/bin/bash", "--norc", "-i"],
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            env=self._environment,
        )
        os.close(terminal)
        return master, shell

    def stop(self) -> None:
        assert self._init.stdin
        self._init.stdin.close()
        self._init.wait(30)
        deadline = time.monotonic() + 10
        while groups := [Path(g) for top in self._cgroups for g, _, _ in os.walk(top, False)]:
            try:
                for group in groups:
                    group.rmdir()
            except OSError:  # The kernel is still letting go of it.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
