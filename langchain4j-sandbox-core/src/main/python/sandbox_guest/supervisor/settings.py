"""Prepares the folders and the environment variables that workers inherit."""

import os
import sys

from sandbox_guest.frames import Header

_THREAD_POOLS = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS"),
    *("POLARS_MAX_THREADS", "RAYON_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "PYTHON_CPU_COUNT"),
)
_DEFAULTS = {
    "LANG": "C.UTF-8",
    "USER": "sandbox",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "PYTHONUNBUFFERED": "1",
    # Cached bytecode outlives an edit that keeps the file's size and second.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONINTMAXSTRDIGITS": "0",
    "BC_LINE_LENGTH": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # Each arena reserves memory, which counts against the limit of memory.py.
    "MALLOC_ARENA_MAX": "2",
}


def prepare(config: Header) -> None:
    environment = os.environ
    os.makedirs(config["workspace"], exist_ok=True)
    for link in config["links"]:
        if not os.path.lexists(link):
            os.symlink(config["workspace"], link)
            if os.path.dirname(link) == "/mnt" and os.stat("/mnt").st_uid == os.getuid():
                os.chmod("/mnt", 0o555)  # Nobody could download what code wrote beside the link.
    environment["HOME"] = os.path.join(environment.get("TMPDIR", "/tmp"), "home")
    os.makedirs(environment["HOME"], exist_ok=True)
    # `python` and `pip` in a shell cell must be the kernel's.
    folders = [os.path.dirname(sys.executable), *environment.get("PATH", os.defpath).split(":")]
    environment["PATH"] = ":".join(dict.fromkeys(folders))
    defaults = {**_DEFAULTS, **dict.fromkeys(_THREAD_POOLS, str(config["threads"]))}
    if not config["network"]:
        defaults["PIP_NO_INDEX"] = "1"  # It fails at once, instead of retrying.
    for name, value in defaults.items():
        environment.setdefault(name, value)
    # Set even if there are no packages yet, since a sandbox from the warm pool gets them late.
    application = os.path.normpath(os.path.join(config["workspace"], config["application"]))
    environment["SANDBOX_APPLICATION"] = application
    search_path = (f"{application}/python", environment.get("PYTHONPATH"))
    environment["PYTHONPATH"] = ":".join(filter(None, search_path))
    if "packages" in config.get("services", ()) or (config["network"] and config["confined"]):
        from sandbox_guest.services import installs

        installs.prepare(config["workspace"])
