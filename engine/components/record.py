"""Defines the base of every component: validated fields, stored in a row of a shared table."""

import functools
import inspect
import operator
import reprlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Generic, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import DTypeLike

from engine.components.table import Table
from engine.core.errors import GloamError, unknown
from engine.maths.arrays import Ints

Read = TypeVar("Read")
Written = TypeVar("Written")
_Initialiser = Callable[["Record", Any], None]
_new_object = object.__new__


class Field(Generic[Read, Written]):
    """A Field is one attribute of a record. A subclass says what it accepts and how it is stored.

    `Read` is the type that it reads as, and `Written` is the type that may be assigned.
    """

    dtype: DTypeLike = np.float64
    rule: str  # completes "... must be"
    has_own_ticks = False  # whether its writes are tracked apart from the other fields'
    table: Table  # of the class that declares it

    def __init__(self, default: Written) -> None:
        self.default = default

    def __set_name__(self, owner: "type[Record]", name: str) -> None:
        self.name, self.label = name, f"{owner.__name__}.{name}"

    def attach(self, table: Table) -> None:
        """Give the field its class's table, once that has been made from all the fields."""
        self.table, self._is_scalar = table, table.columns[self.name].ndim == 1
        self._ticks = table.ticks_of[self.name]

    def encode(self, value: Any) -> object:
        """Return what to store for `value`.

        Raises ValueError or TypeError if it breaks the rule.
        """
        raise NotImplementedError

    def decode(self, stored: Any) -> Read:
        """Return what the field reads as, given its cell of the table as Python numbers."""
        raise NotImplementedError

    def exact(self, record: "Record") -> object:
        """Return the field's value in a form that can be assigned back with no loss."""
        return self.__get__(record)

    def initialise(self, record: "Record", value: Any) -> None:
        """Set the field on a record that is still being constructed."""
        setattr(record, self.name, value)

    def initialiser(self, kind: "type[Record]") -> "_Initialiser":
        """Return the quickest function that does what `initialise` does, for one class."""
        is_plain = kind.__setattr__ is object.__setattr__ and getattr(kind, self.name) is self
        is_assignment = is_plain and type(self).initialise is Field.initialise
        return self.__set__ if is_assignment else self.initialise

    def refusal(self, value: object) -> ValueError:
        """Return the error to raise for a value that breaks the rule."""
        return ValueError(f"{self.label} must be {self.rule}, not {reprlib.repr(value)}")

    def __get__(self, record: "Record | None", owner: type | None = None) -> Read:
        if record is None:
            return self  # type: ignore[return-value]
        if self._is_scalar:  # a memoryview gives a Python number, with no numpy scalar in between
            return self.decode(self.table.buffers[self.name][record._row])
        return self.decode(self.table.columns[self.name][record._row].tolist())

    def __set__(self, record: "Record", value: Written) -> None:
        try:
            stored = self.encode(value)
        except GloamError:
            raise
        except (TypeError, ValueError):
            raise self.refusal(value) from None
        self.table.write(self.name, record._row, stored)


@dataclass_transform(eq_default=False)
class Record:
    """A Record is built like a dataclass from its `Field`s. A wrong name or value raises at once.

    Write a docstring under each field of a public subclass, with its unit. The API reference has
    that, with the type, the default and the rule.
    """

    __slots__ = ("_row",)
    _fields: ClassVar[dict[str, Field[Any, Any]]]
    _table: ClassVar[Table]
    _initialisers: ClassVar[dict[str, _Initialiser]]  # by field
    _first: ClassVar[str]  # the name of the first field, if there is one

    def __init_subclass__(cls) -> None:
        fields = {name: value for name, value in vars(cls).items() if isinstance(value, Field)}
        if fields or not hasattr(cls, "_table"):  # a user's subclass shares its base's table
            cls._make_table(fields)
        cls._initialisers = {name: field.initialiser(cls) for name, field in cls._fields.items()}
        cls._first = next(iter(cls._fields), "")

    @classmethod
    def _make_table(cls, fields: dict[str, Field[Any, Any]]) -> None:
        defaults = {name: np.zeros(1, field.dtype) for name, field in fields.items()}
        for name, field in fields.items():
            defaults[name][0] = field.encode(field.default)
        apart = [name for name, field in fields.items() if field.has_own_ticks]
        cls._fields, cls._table = fields, Table(defaults, apart)
        for field in fields.values():
            field.attach(cls._table)
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        cls.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [inspect.Parameter(name, kind, default=field.default) for name, field in fields.items()]
        )

    def __new__(cls, *args: object, **named: object) -> Any:
        record, table = _new_object(cls), cls._table
        record._row = table.free.pop() if table.free else table.allocate()
        return record

    def __init__(self, *args: object, **named: object) -> None:
        # Large levels make these by the hundred thousand, so the usual cases take few steps.
        self._row: int
        if len(args) == 1 and (first := self._first) and first not in named:
            self._initialisers[first](self, args[0])
        elif args:
            self._initialise_in_order(args, named)
        for name in named:
            if not (initialise := self._initialisers.get(name)):
                raise TypeError(unknown(f"{type(self).__name__} field", name, self._fields))
            initialise(self, named[name])

    def _initialise_in_order(self, args: tuple[object, ...], named: dict[str, object]) -> None:
        title = type(self).__name__
        if len(args) > len(self._fields):
            raise TypeError(f"{title} has {len(self._fields)} fields, but got {len(args)} values")
        for (name, initialise), value in zip(self._initialisers.items(), args, strict=False):
            if name in named:
                raise TypeError(f"{title} got two values for {name!r}")
            initialise(self, value)

    def __del__(self) -> None:
        self._table.release(self._row)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self._changed().items())
        return f"{type(self).__name__}({values})"

    def __reduce__(self) -> tuple[Any, ...]:
        # A copy needs a row of its own.
        rebuild = functools.partial(_rebuild, type(self))
        return rebuild, (self._changed(),), getattr(self, "__dict__", None)

    def _changed(self) -> dict[str, object]:
        """Return the fields that are not at their defaults."""
        values = ((name, field, field.exact(self)) for name, field in self._fields.items())
        return {name: value for name, field, value in values if value != field.default}


# How the engine reaches a component's storage. These are functions, so games do not see them.


def table_of(kind: type[Record] | Record) -> Table:
    """Return the table that holds the fields of every component of a class."""
    return kind._table


def row_of(component: Record) -> int:
    """Return a component's row in its class's table."""
    return component._row


def rows_of(components: Iterable[Record]) -> Ints:
    """Return each component's row in its class's table."""
    return np.fromiter(map(operator.attrgetter("_row"), components), np.int32)


def fields_of(kind: type[Record] | Record) -> dict[str, Field[Any, Any]]:
    """Return the definitions of a class's fields, by name, in the constructor's order."""
    return kind._fields


def changed_values(component: Record) -> dict[str, object]:
    """Return the fields that are not at their defaults, in a form that can be assigned back."""
    return component._changed()


def owners_of(field: str) -> list[str]:
    """Return the names of the engine's components that have a field of this name."""
    kinds = (it for it in Record.__subclasses__() if it.__module__.startswith(f"{__package__}."))
    return sorted(kind.__name__ for kind in kinds if field in kind._fields)


def clones(records: Sequence[Record]) -> list[Record]:
    """Return copies that share the originals' meshes and images. Each table is copied at once."""
    copies: list[Record] = [Record.__new__(type(record)) for record in records]
    rows: dict[Table, list[tuple[int, int]]] = {}
    for record, copy in zip(records, copies, strict=True):
        rows.setdefault(record._table, []).append((record._row, copy._row))
        if handlers := getattr(record, "_handlers", None):  # see HandlerField
            object.__setattr__(copy, "_handlers", handlers)
    for table, pairs in rows.items():
        table.copy(pairs)
    return copies


def _rebuild(kind: type[Record], values: dict[str, object]) -> Record:
    record: Record = kind.__new__(kind)
    Record.__init__(record, **values)
    return record
