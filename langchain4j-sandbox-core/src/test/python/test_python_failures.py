"""Errors, interrupts and running out of memory."""

import os
import resource
import signal
import sys

import pytest


def test_a_traceback_shows_the_users_lines_and_collapses_libraries(python):
    python.run("import json\ndef load(text):\n    return json.loads(text)")
    assert python.run("load('')").error["traceback"] == (
        "Traceback (most recent call last):\n"
        "  File \"<cell 2>\", line 1, in <module>\n    load('')\n"
        '  File "<cell 1>", line 3, in load\n    return json.loads(text)\n'
        "  [3 library frames, ending in json/decoder.py, raw_decode]\n"
        "JSONDecodeError: Expecting value: line 1 column 1 (char 0)"
    )


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("%matplotlib inline\nx = (1 2)", "line 2\n    x = (1 2)\n"),
        ("  x = 1\n  y = = 2", "line 2\n    y = = 2\n"),
        ("return 1", "SyntaxError: 'return' outside function"),
        ("x = '\0'", "null bytes"),
        ("def f(): f()\nf()", "more times]"),
        ("def f(): g()\ndef g(): f()\nf()", "more frames]"),
        ("try: 1 / 0\nexcept Exception as e: raise KeyError(1) from e", "ZeroDivisionError"),
        ("class E(Exception):\n  def __str__(self): 1 / 0\nraise E", "could not be printed"),
        ("class C:\n  def __repr__(self): 1 / 0\nC()", "in __repr__"),
        ("import asyncio\nawait asyncio.sleep(0)\n1 / 0", 'last):\n  File "<cell 1>", line 3'),
        ("raise ValueError('😀\\ud800' * 9000)", " ... "),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("import sys\nsys.exit('no rows')", "SystemExit: no rows"),
    ],
)
def test_errors_are_short_and_hold_no_frame_of_ours(python, code, expected):
    error = python.run(code).error
    assert expected in error["traceback"]
    assert error["traceback"].endswith(error["message"])
    assert "sandbox_guest" not in error["traceback"]
    assert len(error["message"].encode("utf-16-le")) <= 2 * 4000
    assert len(error["traceback"].encode("utf-16-le")) <= 2 * 8000


def test_a_missing_module_names_its_package(python):
    error = python.run("from sklearn.svm import SVC").error
    assert (error["module"], error["package"]) == ("sklearn", "scikit-learn")
    assert "module" not in python.run("import json.nothing").error


@pytest.mark.parametrize(
    "wait",
    [
        "while True: pass",
        "time.sleep(999)",
        "await asyncio.sleep(999)",
        "asyncio.run(asyncio.sleep(999))",
        "input()",
        "!sleep 999",
        "while True: display('x' * 300_000)",
    ],
)
def test_an_interrupt_keeps_the_variables(python, wait):
    python.run("import asyncio, signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)")
    python.start(f"kept = 1\nprint('ready')\n{wait}", input=True, outputBytes=1 << 40)
    result = python.until_printed("ready").interrupt().wait()
    assert (result.done["interrupted"], result.error) == (True, None)
    assert python.run("kept").value == "1"


def test_an_interrupt_right_behind_its_cell_is_never_lost_or_carried_over(python):
    python.run("import time")
    for _ in range(200):
        assert python.start("while True: time.sleep(0.01)").interrupt().wait().done["interrupted"]
        python.start("1").interrupt().wait()
        assert python.run("2").value == "2"


def test_a_child_that_is_interrupted_as_it_is_forked_ends_quietly(python):
    result = python.run(  # C's fork runs none of Python's hooks, like a signal that precedes them.
        "import ctypes, os, signal\n"
        "pid = ctypes.PyDLL(None).fork()\n"
        "if not pid: signal.raise_signal(signal.SIGINT)\n"
        "os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])"
    )
    assert (result.value, result.stderr) == (str(-signal.SIGINT), "")


def test_an_interrupt_for_an_ended_cell_is_ignored(python):
    python.run("import os, time")
    python.start("print('ready')\nwhile not os.path.exists('go'): time.sleep(0.01)\n3")
    python.until_printed("ready").send({"type": "interrupt", "id": python.id - 1})
    os.killpg(python.process.pid, signal.SIGINT)
    (python.folder / "go").touch()
    assert python.wait().value == "3"


def test_a_cells_own_signal_handler_cannot_tear_a_frame(python):
    python.run("display(1)")  # An import would take the TimeoutError for a file that is missing.
    result = python.run(
        "import signal\n"
        "def ring(*_): raise TimeoutError\n"
        "signal.signal(signal.SIGALRM, ring)\n"
        "for i in range(1, 50):\n"
        "    try:\n"
        "        signal.setitimer(signal.ITIMER_REAL, i / 20_000)\n"
        "        while True: display('x' * 200_000)\n"
        "    except TimeoutError: pass",
        outputBytes=1 << 40,
    )
    assert result.error is None
    assert {shown["text/plain"] for shown in result.shown} == {b"x" * 200_000}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits another process")
@pytest.mark.parametrize("item", ["bytearray(10_000_000)", "[len(held)]"])
def test_running_out_of_memory_keeps_the_variables(python, item):
    python.run("held = []")
    resource.prlimit(python.process.pid, resource.RLIMIT_DATA, (100 << 20, resource.RLIM_INFINITY))
    error = python.run(f"while True: held.append({item})").error
    assert (error["name"], error["memory"]) == ("MemoryError", True)
    assert python.run("len(held) > 0").value == "True"


def test_an_error_does_not_keep_its_frames_alive(python):
    python.run(
        "import weakref\nclass Big: pass\n"
        "def f():\n  global ref\n  big = Big(); ref = weakref.ref(big)\n  raise MemoryError\nf()"
    )
    assert python.run("ref() is None").value == "True"
