"""What the compiler knows of a value: its class in Python, and its form in machine code."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from llvmlite import ir

WORD, DOUBLE, BIT = ir.IntType(64), ir.DoubleType(), ir.IntType(1)
POINTER, NOTHING = ir.IntType(8).as_pointer(), ir.LiteralStructType([])
MOST_MEMBERS = 16  # of a union
DEEPEST_TUPLE = 4  # tuples within tuples
UNKNOWN: Any = object()


class TooVariedError(TypeError):
    """A value takes too many forms to be compiled."""


@dataclass(frozen=True, eq=False)
class Type:
    cls: Any
    """What `type(value)` is in Python."""

    @property
    def llvm(self) -> Any:
        return WORD

    @property
    def members(self) -> tuple["Type", ...]:
        """The member types of a union. Any other type is its own only member."""
        return (self,)

    @property
    def family(self) -> str:
        """Types of one family are joined into one type. Types of different families make a union."""
        return f"{type(self).__name__} {self.cls.__name__} {id(self.cls)}"

    @property
    def key(self) -> Hashable:
        """A hashable stand-in for comparing types: two types are the same if their keys are equal."""
        return self.family

    def joined(self, other: Any) -> "Type":
        """The type that holds the values of both this type and another of its family."""
        return self


class Number(Type):
    pass


class Integer(Number):
    """An int that fits in a word, a bool, one of NumPy's integers, or a member of an IntEnum."""


class Real(Number):
    """A float, or one of NumPy's. It is never NaN."""

    llvm = DOUBLE


class Text(Type):
    """A string that is short enough to be one word: see `symbols.py`."""


@dataclass(frozen=True, eq=False)
class Known(Type):
    """The type of one particular object, such as None or a function. It takes no room at run time.

    A constant dict has such a type too.
    """

    item: Any
    llvm = NOTHING

    @property
    def family(self) -> str:
        return f"Known {self.item!r}" if self.cls in (int, str) else f"Known {id(self.item)}"


@dataclass(frozen=True, eq=False)
class Inlined(Type):
    """A nested function or an iterator. Its code is written where it is used, so it cannot be stored."""

    emit: Callable[..., Any]
    llvm = NOTHING


class Closure(Inlined):
    """A function whose code is inlined. `emit(*arguments, **keywords)` writes a call of it."""


class Lazy(Inlined):
    """An iterator. `emit(body)` writes a loop over it, and `body(item)` writes the inside of the loop."""


@dataclass(frozen=True, eq=False)
class Struct(Type):
    """A value made of a fixed number of parts that never change, such as a tuple, a range or a slice."""

    parts: tuple[Type, ...]

    @cached_property
    def llvm(self) -> Any:
        return ir.LiteralStructType([part.llvm for part in self.parts])

    @property
    def family(self) -> str:
        return f"{super().family} {len(self.parts)}"

    @property
    def key(self) -> Hashable:
        return self.family, *(part.key for part in self.parts)

    def joined(self, other: "Struct") -> Type:
        return replace(self, parts=tuple(map(join, self.parts, other.parts)))


class Tuple(Struct):
    """A tuple or a named tuple whose length is known."""


@dataclass(frozen=True, eq=False)
class Container(Type):
    contents: "Contents"

    @property
    def key(self) -> Hashable:
        return self.family, id(self.contents.root)

    def joined(self, other: "Container") -> Type:
        self.contents.merge(other.contents)
        return self


class Items(Container):
    """A reference to a list, or to a tuple or a set that is laid out as a list is."""

    llvm = POINTER


class Squares(Container):
    """A set of a board's squares, with a bit for each."""


@dataclass(frozen=True, eq=False)
class Array(Type):
    """A NumPy array: its data, the start of the memory that it shares, and each axis's length and stride."""

    dtype: Any
    ndim: int
    axes: tuple[int, ...] | None = None
    """The axes' lengths and then their strides, if they are known when compiling."""

    @property
    def llvm(self) -> Any:
        return ir.LiteralStructType([POINTER, POINTER, *[WORD] * (2 * self.ndim)])

    @property
    def family(self) -> str:
        return f"Array {self.dtype.char} {self.ndim}"

    @property
    def key(self) -> Hashable:
        return self.family, self.axes

    def joined(self, other: "Array") -> Type:
        return self if self.axes == other.axes else replace(self, axes=None)


class Instance(Type):
    """The object of a game's class."""

    llvm = POINTER


@dataclass(frozen=True, eq=False)
class Union(Type):
    """One of several types, which a tag tells apart at run time.

    The union with no members, NEVER, is the type of a variable for which no value has been seen yet.
    """

    choices: tuple[Type, ...]

    @property
    def members(self) -> tuple[Type, ...]:
        return self.choices

    @property
    def key(self) -> Hashable:
        return tuple(member.key for member in self.choices)

    @cached_property
    def is_word(self) -> bool:
        """Whether the union fits one word with no tag, as None, strings and ints do: see `symbols.py`."""
        return all(member.key in (NONE.key, TEXT.key, INT.key) for member in self.choices)

    @cached_property
    def payloads(self) -> list[Any]:
        """The LLVM types of the fields after the tag. Members with the same LLVM type share a field."""
        return list({str(member.llvm): member.llvm for member in self.choices}.values())

    @cached_property
    def llvm(self) -> Any:
        return WORD if self.is_word else ir.LiteralStructType([WORD, *self.payloads])


INT, BOOL, FLOAT, TEXT = Integer(int), Integer(bool), Real(float), Text(str)
NONE, NEVER = Known(type(None), None), Union(object, ())


class Value(NamedTuple):
    type: Any
    llvm: Any
    known: Any = UNKNOWN
    """The Python object itself if the value is a constant, and otherwise UNKNOWN."""


def join(*types: Type) -> Type:
    """The narrowest type that holds the values of all these types."""
    members: dict[str, Type] = {}
    for member in (member for one in types for member in one.members):
        same = members.get(member.family)
        members[member.family] = same.joined(member) if same else member
    if len(members) > MOST_MEMBERS:
        raise TooVariedError(f"a value has more than {MOST_MEMBERS} different types or lengths")
    ordered = tuple(members[family] for family in sorted(members))
    return ordered[0] if len(ordered) == 1 else Union(object, ordered)


def _nesting(kind: Type) -> int:
    structs = [member for member in kind.members if isinstance(member, Struct)]
    return max((1 + _nesting(part) for struct in structs for part in struct.parts), default=0)


def size_of(llvm: Any) -> int:
    """The size of an LLVM type in bytes. Every part of a value takes a word."""
    return sum(map(size_of, llvm.elements)) if isinstance(llvm, ir.LiteralStructType) else 8


class Inference:
    """The types that the passes over a program have inferred.

    Every pass writes code. The code that is kept is from the first pass that learns nothing new.
    """

    def __init__(self) -> None:
        self.passes, self.has_changed = 0, False
        self.slots: dict[Hashable, Any] = {}

    def slot(self, site: Hashable) -> "Slot":
        return self.slots.setdefault(("slot", site), Slot(self))  # type: ignore[no-any-return]

    def contents(self, site: Hashable) -> "Contents":
        return self.slots.setdefault(("contents", site), Contents(self, site))  # type: ignore[no-any-return]


class Slot:
    """The type of all that is ever put in one variable, or returned by one function."""

    def __init__(self, inference: Inference) -> None:
        self.inference, self._last_used = inference, -1
        self._type: Type = NEVER

    @property
    def type(self) -> Type:
        self._last_used = self.inference.passes
        return self._type

    def widen(self, other: Type) -> Type:
        wider = join(self._type, other)
        if _nesting(wider) > DEEPEST_TUPLE:  # as when a tuple is put inside itself, again and again
            raise TooVariedError("tuples are nested too deeply")
        if wider.key != self._type.key:
            self._type = wider
            self.inference.has_changed |= self._last_used == self.inference.passes
        return self.type


class Contents:
    """What is known of a group of lists or sets, any of which may take another's place.

    Groups are merged by union-find, and the `root` holds the type of the items and the marks.
    """

    def __init__(self, inference: Inference, site: Hashable) -> None:
        self._slot, self._parent = Slot(inference), self
        self._marks: set[str] = set()
        self.sites, self.age = {site}, len(inference.slots)
        self.home: Any = None
        """An attribute's `Home`, while its lists can be used in place in the state. Otherwise None."""

    @property
    def root(self) -> "Contents":
        return self if self._parent is self else self._parent.root

    @property
    def type(self) -> Type:
        """The type of an item."""
        return self.root._slot.type

    def widen(self, other: Type) -> Type:
        return self.root._slot.widen(other)

    def has(self, mark: str) -> bool:
        return mark in self.root._marks

    def mark(self, *marks: str) -> None:
        new = {*marks} - self.root._marks
        self.root._marks |= new
        self._slot.inference.has_changed |= bool(new)

    def merge(self, other: "Contents") -> None:
        # The older group is kept, so that the types' keys stop changing from pass to pass.
        kept, merged = sorted((self.root, other.root), key=lambda root: root.age)
        if kept is not merged:
            kept.leave_home()
            merged.leave_home()
            merged._parent, kept.sites = kept, kept.sites | merged.sites
            kept.mark(*merged._marks)
            kept.widen(merged._slot.type)
            self._slot.inference.has_changed = True

    def leave_home(self) -> None:
        """Stops using an attribute's lists in place: they are copied out for a call, and back after it."""
        if not self.home:
            return
        for contents in self.home.levels:
            contents.home = None
            self._slot.inference.has_changed = True


# The marks of `Contents`. UNORDERED is for a list that was filled in a loop over a set, and OF_THE_OBJECT
# for one that may belong to the game's object.
CONSTANT, MUTATED, UNORDERED, OF_THE_OBJECT = "constant", "mutated", "unordered", "of the object"
