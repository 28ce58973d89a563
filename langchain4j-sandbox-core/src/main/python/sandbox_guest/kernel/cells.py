"""Compiles and runs cells in the one `__main__` namespace."""

from __future__ import annotations
import __future__

import _ast
import builtins
import io
import linecache
import sys

from sandbox_guest.kernel import display

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_Module = type(sys)
_CO_COROUTINE = 0x80
_FUTURE_FLAGS = __future__.annotations.compiler_flag
_KEPT_SOURCES = 2000
_KEPT_CHARACTERS = 8 << 20
_KEPT_VALUES = 5  # Each one keeps alive an object that the user may have deleted.
_MAX_NAME_CHARACTERS = 200
_DATA_LIBRARIES = ("numpy", "pandas", "scipy", "seaborn", "sklearn")

module = _Module("__main__")
namespace: dict[str, Any] = vars(module)
on_demand: dict[str, Callable[[], object]] = {}
"""Variables that are defined only once a cell names them."""
inputs: list[str] = [""]
outputs: dict[int, object] = {}
rewrites: list[Callable[[Any], None]] = []
"""Each may change a cell's syntax tree before it is compiled."""
before_cell: list[Callable[[], None]] = []
after_cell: list[Callable[[bool], None]] = []
"""Called when a cell's code has ended, and told whether there is time and memory to render."""


class _History:
    """Numbers the cells and keeps the latest sources for tracebacks and `inspect`."""

    def __init__(self) -> None:
        self.flags = _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._oldest = 1
        self._characters = 0

    def add(self, source: str) -> int:
        inputs.append(source)
        self._characters += len(source)
        while len(inputs) - self._oldest > 1 and (
            len(inputs) - self._oldest > _KEPT_SOURCES or self._characters > _KEPT_CHARACTERS
        ):
            self._characters -= len(inputs[self._oldest])
            inputs[self._oldest] = ""
            linecache.cache.pop(f"<cell {self._oldest}>", None)
            self._oldest += 1
        return len(inputs) - 1


_history = _History()


class Cell:
    """Code that has been parsed, after a repair if it needed one."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._name = f"<cell {len(inputs)}>"
        self._tree: Any = None
        self._code = source
        try:
            self._tree = self._parse()
        except (SyntaxError, ValueError):
            from sandbox_guest.kernel.repair import repair

            self.source, self._code = repair(source)
        self.repaired = self.source != source
        self._number = _history.add(self.source)
        lines = io.StringIO(self.source.removesuffix("\n") + "\n", newline=None).readlines()
        # An entry with no modification time is never checked against the disk.
        linecache.cache[self._name] = (len(self.source), None, lines, self._name)

    def _parse(self) -> Any:
        return compile(self._code, self._name, "exec", _history.flags | _ast.PyCF_ONLY_AST, True)

    def run(self, scope: dict[str, Any] | None = None) -> object:
        """Returns the last expression's value. `scope` holds locals, for a magic in a function."""
        tree = self._tree or self._parse()
        allow_old_spellings(tree, self._code, namespace)
        for rewrite in rewrites if scope is None else ():
            rewrite(tree)
        codes = self._compile(tree)
        for name, make in on_demand.items():
            if name in self._code:
                namespace.setdefault(name, make())
        awaits = codes and (codes[0].co_flags | codes[-1].co_flags) & _CO_COROUTINE
        if awaits or "get_event_loop" in self._code:
            from sandbox_guest.kernel import awaiting

            awaiting.use_loop()
            if awaits:
                return awaiting.run(self._compile(awaiting.adapt(tree)), namespace, scope)
        value = None
        for code in codes:
            value = eval(code, namespace, scope)
        return value

    def _compile(self, tree: Any) -> list[CodeType]:
        body, last = tree.body, None
        if body and isinstance(body[-1], _ast.Expr) and not self._is_silenced(body[-1]):
            body, last = body[:-1], _ast.Expression(body[-1].value)
        codes = []
        if body:
            codes.append(compile(_ast.Module(body, []), self._name, "exec", _history.flags, True))
            _history.flags |= codes[0].co_flags & _FUTURE_FLAGS
        if last:
            codes.append(compile(last, self._name, "eval", _history.flags, True))
        return codes

    def _is_silenced(self, last: Any) -> bool:
        if ";" not in self._code:
            return False
        line: bytes = self._code.encode().splitlines()[last.end_lineno - 1]
        return line[last.end_col_offset :].lstrip().startswith(b";")

    def run_and_show(self) -> None:
        """Runs the cell, then shows its charts and its value."""
        may_render = True
        try:
            for action in before_cell:
                action()
            value = self.run()
            if value is not None:
                self._remember(value)
                display.show_value(value, self.source, _end_cell)
        except (KeyboardInterrupt, MemoryError):
            may_render = False
            raise
        finally:
            _end_cell(may_render)

    def _remember(self, value: object) -> None:
        # Among the builtins, so that the user's own `_` wins and the namespace holds only theirs.
        names = vars(builtins)
        if value is not outputs:
            if names.get("_") is next(reversed(outputs.values()), None):  # Else gettext owns it.
                names.update(_=value, __=names.get("_"), ___=names.get("__"))
            outputs[self._number] = value
            if len(outputs) > _KEPT_VALUES:
                del outputs[next(iter(outputs))]


def allow_old_spellings(tree: Any, source: str, names: dict[str, Any]) -> None:
    """Applies `dialect` to code that may use the data libraries, all of which import NumPy."""
    if "numpy" in sys.modules or any(map(source.__contains__, _DATA_LIBRARIES)):
        from sandbox_guest.dialect import rewriting

        rewriting.rewrite(tree, source, names)


def _end_cell(may_render: bool = True) -> None:
    for action in after_cell:
        action(may_render)


def forget_values() -> None:
    """Drops the values of earlier cells."""
    outputs.clear()
    vars(builtins).update(_=None, __=None, ___=None)


def user_variables() -> list[tuple[str, object]]:
    """Returns what the user defined, oldest first: no modules, imported code or private names."""
    return [
        (name, value)
        for name, value in list(namespace.items())
        if type(name) is str
        and not name.startswith("_")
        and len(name) <= _MAX_NAME_CHARACTERS
        and not _is_imported(value)
    ]


def _is_imported(value: object) -> bool:
    kind = type(value)
    if issubclass(kind, type) or kind is type(_end_cell):
        return getattr(value, "__module__", None) != "__main__"
    return (
        issubclass(kind, _Module)
        or kind is type(len)
        or kind.__module__ in ("typing", "__future__")
        or kind.__name__ in ("ufunc", "_ArrayFunctionDispatcher")
    )
