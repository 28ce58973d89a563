"""Gives today's code to restored lambdas and closures that an application's module had made.

A pickle names what can be imported, so that follows a new version by itself. A lambda or a closure
cannot be named, so the pickle holds its bytecode, and a copy of the globals that it uses. Without
this, it would go on running the version that was deployed when it was saved.
"""

import gc
import importlib
import importlib.util
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

_OUTDATED = """
def outer({captured}):
    def outdated(*_arguments, **_options):
        [{captured}]
        raise RuntimeError({message!r})
    return outdated
"""


def update() -> None:
    """Call it once the variables are loaded."""
    if "cloudpickle" not in sys.modules:
        return  # Nothing else copies a function.
    by_module: dict[str, list[FunctionType]] = {}
    for function in filter(_is_copy, gc.get_objects()):
        by_module.setdefault(function.__globals__["__name__"], []).append(function)
    for name, functions in by_module.items():
        with suppress(Exception):  # A module that no longer loads has no newer code to give.
            _update_from(name, functions)


def _is_copy(item: Any) -> bool:
    """Whether it is a function with a copy of a module's globals, which lacks the `__spec__`."""
    if type(item) is not FunctionType:
        return False
    names = item.__globals__
    return "__file__" in names and "__name__" in names and "__spec__" not in names


def _update_from(name: str, functions: list[FunctionType]) -> None:
    spec = importlib.util.find_spec(name)
    file = (spec and spec.origin) or ""
    in_package = file.startswith(os.environ.get("SANDBOX_APPLICATION", "") + "/python/")
    in_workspace = file.startswith(os.getcwd() + "/") and "-packages/" not in file
    if not (spec and (in_package or in_workspace)):
        return
    module = importlib.import_module(name)
    loader: Any = type(spec.loader)  # A new one, since a workspace's remembers what it has read.
    codes = list(_nested(loader(name, file).get_code(name)))
    for function in functions:
        successor = _successor(function.__code__, codes)
        if successor:
            function.__code__ = successor
            function.__globals__.update(vars(module))
        # A module in the workspace may be the user's own, and a dataclass generates its methods.
        elif in_package and not function.__name__.startswith("__"):
            function.__code__ = _outdated(function, name)


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _successor(old: CodeType, codes: list[CodeType]) -> CodeType | None:
    """The code that can stand in for the old one: the same again, or the only one that fits."""
    fitting = [code for code in codes if _interface(code) == _interface(old)]
    unchanged = [code for code in fitting if _body(code) == _body(old)]
    return unchanged[0] if unchanged else fitting[0] if len(fitting) == 1 else None


def _interface(code: CodeType) -> object:
    name = getattr(code, "co_qualname", code.co_name)  # Python 3.10 has only the short name.
    return name, code.co_freevars, inspect.getargs(code)


def _body(code: CodeType) -> object:
    constants = [_body(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return code.co_code, code.co_names, constants


def _outdated(function: FunctionType, module: str) -> CodeType:
    """Code that only fails. A function's code must capture as many variables as the function."""
    message = (
        f"{function.__qualname__} was made by an older version of {module}, and the present one "
        "has no such function. Run the code that made it again"
    )
    source = _OUTDATED.format(captured=",".join(function.__code__.co_freevars), message=message)
    return list(_nested(compile(source, f"<{module}>", "exec")))[-1]
