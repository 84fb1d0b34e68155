"""How a list is laid out in memory. Its header holds its items' address, its length and its capacity."""

from typing import Any

from boardlearn_envs.compiler.code import Code
from boardlearn_envs.compiler.rules import intrinsic
from boardlearn_envs.compiler.types import POINTER, WORD, Contents, Items, Value, size_of

DATA, LENGTH, CAPACITY, HEADER = 0, 8, 16, 24  # offsets in a header, and its size


def new_items(code: Code, cls: type, capacity: Any, contents: Contents | None = None) -> Value:
    contents, builder = contents or code.new_contents(), code.builder
    code.require(builder.icmp_unsigned("<", capacity, WORD(1 << 32)), "a list is huge")
    header = code.allocate(
        builder.add(WORD(HEADER), builder.mul(capacity, WORD(size_of(contents.type.llvm))))
    )
    for at, part in (DATA, code.offset(header, HEADER)), (LENGTH, WORD(0)), (CAPACITY, capacity):
        code.store(part, header, "header data" if at == DATA else "header", at)
    return Value(Items(cls, contents), header)


def _address(code: Code, items: Value, index: Any) -> Any:
    data = code.load(items.llvm, POINTER, "header data", DATA)
    return code.offset(data, index, size_of(items.type.contents.type.llvm))


def load_item(code: Code, items: Value, index: Any) -> Value:
    kind = items.type.contents.type
    return code.typed(kind, code.load(_address(code, items, index), kind.llvm, f"items {kind.llvm}"))


def store_item(code: Code, items: Value, index: Any, item: Value) -> None:
    item = code.convert(item, items.type.contents.widen(code.convert(item, item.type).type))
    code.store(item.llvm, _address(code, items, index), f"items {item.type.llvm}")


@intrinsic(Items)
def push(code: Code, items: Value, item: Value) -> None:
    """Appends to a list, a tuple or a set that is being built."""
    builder, header = code.builder, items.llvm
    size = WORD(size_of(items.type.contents.widen(code.convert(item, item.type).type).llvm))
    length, capacity = (code.load(header, WORD, "header", at) for at in (LENGTH, CAPACITY))
    with builder.if_then(code.compare(length, "==", capacity), likely=False):
        more = builder.add(builder.mul(capacity, WORD(2)), WORD(48))
        data = code.allocate(builder.mul(more, size))
        code.copy_bytes(data, code.load(header, POINTER, "header data", DATA), builder.mul(length, size))
        code.store(data, header, "header data", DATA)
        code.store(more, header, "header", CAPACITY)
    store_item(code, items, length, item)
    code.store(builder.add(length, WORD(1)), header, "header", LENGTH)
    code.note("append", items.type.contents)
