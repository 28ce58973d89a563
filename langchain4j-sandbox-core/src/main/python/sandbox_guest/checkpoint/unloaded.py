"""Knows which stored variables this process never had, so that a save does not drop them.

A stored value stays wanted until the process has loaded it, or a cell has bound or deleted its
name. A process that was told nothing therefore gives up only the names that it has bound itself.
"""

import ast
from collections.abc import Iterable

from sandbox_guest.kernel import cells

_UNBOUND = object()
# The names that this process has answered for, each with the id of the value that is stored.
_superseded: dict[str, int] = {}
# The names that did not load, each with what the spec's set-up had bound it to.
_awaited: dict[str, object] = {}


def expect(names: Iterable[str]) -> None:
    """Watches these stored names from now on, unless they have been loaded."""
    for name in names:
        if name not in _superseded:
            _awaited.setdefault(name, cells.namespace.get(name, _UNBOUND))
    if _review not in cells.after_cell:
        cells.after_cell.append(_review)
        cells.rewrites.append(_watch_deletions)


def supersede(values: dict[str, object]) -> None:
    """Notes that these values have been loaded or saved."""
    for name, value in values.items():
        _awaited.pop(name, None)
        _superseded[name] = id(value)


def among(stored: Iterable[str]) -> list[str]:
    """The stored names that have been neither loaded, nor bound, nor deleted here."""
    _review()
    return [
        name
        for name in stored
        if name in _awaited or (name not in _superseded and name not in cells.namespace)
    ]


def is_same_object(name: str) -> bool:
    """Whether the name still has the object that was last loaded or saved under it."""
    return _superseded.get(name) == id(cells.namespace.get(name, _UNBOUND))


def discard(name: str) -> None:
    """Runs just before `del name`, which then works although the variable never loaded."""
    if name in _awaited:
        supersede({name: None})
        cells.namespace.setdefault(name, None)


def _review(_may_render: bool = True) -> None:
    for name, value in list(_awaited.items()):
        if cells.namespace.get(name, _UNBOUND) is not value:
            supersede({name: None})


def _watch_deletions(tree: ast.Module) -> None:
    if _awaited:
        _Deletions().visit(tree)


class _Deletions(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            return node
        if not isinstance(node, ast.Delete):
            return self.generic_visit(node)
        calls = [
            ast.parse(f"__import__({__name__!r}, fromlist=['_']).discard({name.id!r})").body[0]
            for name in ast.walk(node)
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Del) and name.id in _awaited
        ]
        for call in calls:
            for part in ast.walk(call):
                ast.copy_location(part, node)
        return [*calls, node]
