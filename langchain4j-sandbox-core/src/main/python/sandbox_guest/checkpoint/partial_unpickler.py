"""An unpickler that loses only the variables which fail, and those that share their objects."""

import pickle
import types
from collections.abc import Callable
from typing import Any

TOO_LARGE = "it does not fit in memory"

_FAILED = object()
_IMMUTABLE = (str, bytes, int, float, types.ModuleType, types.BuiltinFunctionType)
# The opcodes that call out, each with how many items it takes off the stack (None: up to the
# mark), and whether it leaves a result.
_CALLS: dict[bytes, tuple[int | None, bool]] = {
    pickle.REDUCE: (2, True),
    pickle.NEWOBJ: (2, True),
    pickle.NEWOBJ_EX: (3, True),
    pickle.STACK_GLOBAL: (2, True),
    pickle.BUILD: (1, False),
    pickle.APPEND: (1, False),
    pickle.SETITEM: (2, False),
    pickle.APPENDS: (None, False),
    pickle.SETITEMS: (None, False),
    pickle.ADDITEMS: (None, False),
    pickle.FROZENSET: (None, True),
}
# The opcodes of text and bytes, each with the size of its length, and what makes its value.
_PAYLOADS: dict[bytes, tuple[int, Callable[[bytes], object]]] = {
    pickle.BINUNICODE: (4, lambda data: data.decode("utf-8", "surrogatepass")),
    pickle.BINUNICODE8: (8, lambda data: data.decode("utf-8", "surrogatepass")),
    pickle.BINBYTES: (4, bytes),
    pickle.BINBYTES8: (8, bytes),
    pickle.BYTEARRAY8: (8, bytearray),
}
_LARGE_BYTES = 1 << 16
_Base: Any = pickle._Unpickler


class PartialUnpickler(_Base):  # type: ignore[misc]
    """Reads a failed variable to its end all the same, since later ones count on its memo."""

    def __init__(self, file: Any, live_classes: list[type], *, runs_bytecode: bool) -> None:
        super().__init__(file)
        # Why the variable that is being read has failed.
        self.failure = ""
        self._runs_bytecode = runs_bytecode
        self._live_classes = {id(kind) for kind in live_classes}
        self._imported: set[int] = set()
        self._tainted: set[int] = set()
        self.dispatch = dict(_Base.dispatch)
        for opcode, (taken, result) in _CALLS.items():
            self.dispatch[opcode[0]] = _guarded(opcode, taken, result)
        for opcode in (pickle.BINGET, pickle.LONG_BINGET):
            self.dispatch[opcode[0]] = _checked(opcode)
        for opcode, (width, make) in _PAYLOADS.items():
            self.dispatch[opcode[0]] = _sparing(opcode, width, make)

    def next_variable(self, known_failure: str | None) -> object:
        self.failure = known_failure or ""
        first = len(self.memo)
        value = self.load()
        if self.failure:
            made = (self.memo[index] for index in range(first, len(self.memo)))
            self._tainted.update(id(item) for item in made if not isinstance(item, _IMMUTABLE))
        return value

    def find_class(self, module: str, name: str) -> Any:
        if name == "_make_function" and not self._runs_bytecode:
            raise pickle.UnpicklingError("its code was compiled by another version of Python")
        found = super().find_class(module, name)
        if name == "_class_setstate" and self._live_classes:
            found = self._unless_live(found)
        self._imported.add(id(found))
        return found

    def _unless_live(self, set_state: Callable[[type, object], type]) -> Callable[..., type]:
        return lambda kind, state: (
            kind if id(kind) in self._live_classes else set_state(kind, state)
        )

    def depends_on_failure(self, item: object) -> bool:
        return item is _FAILED or (id(item) in self._tainted and id(item) not in self._imported)


def _guarded(opcode: bytes, taken: int | None, result: bool) -> Callable[[PartialUnpickler], None]:
    step = _Base.dispatch[opcode[0]]

    def run(self: PartialUnpickler) -> None:
        stack = self.stack if taken is not None else self.metastack[-1]
        height, marks = len(stack) - (taken or 0), len(self.metastack) - (taken is None)
        # Names are looked up even then, since a later variable may use the same class.
        if not self.failure or opcode == pickle.STACK_GLOBAL:
            try:
                step(self)
                return
            except MemoryError:
                raise
            except Exception as error:
                self.failure = self.failure or f"{type(error).__name__}: {error}"[:120]
        del self.metastack[marks:], stack[height:]
        self.stack, self.append = stack, stack.append
        if result:
            stack.append(_FAILED)

    return run


def _sparing(
    opcode: bytes, width: int, make: Callable[[bytes], object]
) -> Callable[[PartialUnpickler], None]:
    """Reads past the large pieces of a variable that does not fit, without keeping them."""
    step = _Base.dispatch[opcode[0]]

    def run(self: PartialUnpickler) -> None:
        if self.failure != TOO_LARGE:
            step(self)
            return
        size = int.from_bytes(self.read(width), "little")
        if size < _LARGE_BYTES:
            self.append(make(self.read(size)))
            return
        for start in range(0, size, _LARGE_BYTES):
            self.read(min(_LARGE_BYTES, size - start))
        self.append(_FAILED)

    return run


def _checked(opcode: bytes) -> Callable[[PartialUnpickler], None]:
    step = _Base.dispatch[opcode[0]]

    def run(self: PartialUnpickler) -> None:
        step(self)
        if not self.failure and self.depends_on_failure(self.stack[-1]):
            self.failure = "it uses something else that could not be restored"

    return run
