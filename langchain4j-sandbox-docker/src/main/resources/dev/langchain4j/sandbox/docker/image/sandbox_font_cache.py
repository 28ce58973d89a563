"""Saves each sandbox from scanning the fonts before its first chart.

matplotlib ignores a cache in a folder that it cannot write to. Run as a program, this builds the
cache and has Python import this module at start. Imported, it links the cache into MPLCONFIGDIR.
"""

import os

_BUILT = "/opt/matplotlib"


def _install() -> None:
    import importlib
    import py_compile
    import shutil
    import sysconfig

    os.environ["MPLCONFIGDIR"] = _BUILT
    importlib.import_module("matplotlib.font_manager")
    packages = sysconfig.get_path("purelib")
    py_compile.compile(shutil.copy(__file__, packages), doraise=True)
    with open(os.path.join(packages, "sandbox_font_cache.pth"), "w", encoding="utf-8") as hook:
        hook.write("import sandbox_font_cache\n")


def _link() -> None:
    try:
        folder = os.environ["MPLCONFIGDIR"]
        os.mkdir(folder)
        for name in os.listdir(_BUILT):
            os.symlink(os.path.join(_BUILT, name), os.path.join(folder, name))
    except (KeyError, OSError):
        return  # It is linked already, or matplotlib builds a cache of its own.


if __name__ == "__main__":
    _install()
else:
    _link()
