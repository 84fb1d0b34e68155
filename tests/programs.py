"""Random programs for the compiler: small methods and features, in which any value may meet any operation."""

import random

GAME = """
import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

TABLE, ROWS, ODD = {{1: 7, 2: 8.5, 4: None, "x": 2}}, [[1, 2], [3], []], {{1, 3, 5}}


class Side(IntEnum):
    A = 0
    B = 1


class Cell(NamedTuple):
    row: int
    column: int


def twice(item, *, plus=0):
    return item + item if not plus else item + plus


def grow(items, item):
    items.append(item)
    return items


def rising(items):
    last = None
    for item in items:
        if last is None or item > last:
            last = item
            yield item


def depth(n):
    return 0 if n <= 0 or n > 9 else 1 + depth(n - 2)


class Made:
    NUMBERS = (0, -3, True, 2.5, np.int8(100), np.int64(5), np.float64(0.5), np.bool_(True), np.uint8(3))

    def __init__(self):
        self.is_open, self.side, self.plies, self.x, self.y, self.mark = False, 0, 0, 0, 0, None
        self.a, self.b, self.g, self.cells = [1, 2, 3], [4, 5, 6], [[1, 2], [3, 4]], [None, "x", 2]
        self.board, self.other, self.last = np.zeros((3, 3), np.int8), np.zeros((3, 3), np.int8), None

    def __getitem__(self, index):
        return self.a[index]

    def legal_moves(self):
        return range(6)

    def play(self, move):
        if self.is_open:
            self.made(move)
        else:
            self.x, self.mark = self.NUMBERS[self.plies], (None, "x", 1)[move % 3]
            self.last = (move, 1) if move else None
        self.plies += 1

    def made(self, move):
        n, m, p, q, s = move, self.y, self.a, [move, 2], {{move, 2}}
{body}

    def result(self):
        return None if self.plies < 9 else 1
"""
GRAMMAR = {
    "int": "move|n|m|self.y|0|1|2|-1|3|{list}[{index}]|len({items})|{int} + {int}|{int} - {int}|"
    "{int} * {int}|"
    "({int}) // ({int})|({int}) % ({int})|({int}) << ({int})|({int}) >> ({int})|({int}) & ({int})|~({int})|"
    "({int}) ^ ({int})|({int}) ** ({int})|int({number})|sum({items})|max({items}, default=0)|abs({int})|"
    "min({int}, {int})|{list}.count({any})|{list}.index({any})|depth({int})|self[{index}]|round({number})|"
    "({int} if {test} else {int})|int({test})|self.g[{index}][{index}]|divmod({int}, {int})[{index}]|"
    "next(iter({items}), 7)|twice({int}, plus={int})|Cell(*{pair}).column|Side(move % 2).value|{list}.pop()|"
    "max({items}, key=lambda k: k % 2)|4611686018427387904|math.floor({number})|({int}).bit_length()",
    "index": "0|1|-1|move % 2|move - 2|{int}|{test}",
    "number": "{int}|self.x|0.1|2.5|True|{number} + {number}|{number} * {number}|({number}) / ({number})|"
    "({number}) // ({number})|({number}) % ({number})|({number}) - ({number})|-({number})|abs({number})|"
    "({number}) ** ({int})|{array}[{index}, {index}]|{array}.sum()|{array}.max()|np.sign({number})|{test}|"
    "max({number}, {number})|({number} or {number})|TABLE[{any}]|sum(k * 0.1 for k in {items})|Side.B|"
    "np.int8({number})|float({number})|np.count_nonzero({array})|math.sqrt({number})|np.trace({array})|"
    "sum([{number}, {number}, {number}])|({number}) & ({number})",
    "test": "{number} < {number}|{any} == {any}|{any} != {any}|{int} <= {int} < {int}|not {any}|"
    "{any} is None|"
    "{any} in {items}|({test} and {test})|({test} or {any})|{any} in TABLE|{any} not in {set}|"
    "{list} < {list}|"
    "any(k > {int} for k in {items})|all({items})|{set} <= {set}|{array}.any()|({array} == {int}).all()|"
    "{text} in 'xyo'|isinstance({any}, int)|bool({any})|{pair} > {pair}|{text}.isupper()|move > 2",
    "text": "'x'|''|'xoY'[{index}]|self.mark|self.cells[{index}]|{text}.upper()|{text}[{index}]",
    "any": "{number}|{text}|None|{list}|{pair}|self.last|({any} or {any})|({any} and {any})|TABLE.get({any})",
    "pair": "({int}, {int})|({number}, {any})|tuple({list}[:2])|divmod({int}, 3)|self.last|{pair}[::-1]",
    "list": "p|q|self.a|self.b|self.g[{index}]|[{int}, {int}, {int}]|[{any}]|{list}[:]|{list} + {list}|"
    "{list}[{index}:]|{list}[:{int}]|{list}[{int}:{int}:{int}]|list({items})|sorted({items})|"
    "[0] * ({int} % 4)|"
    "[k + {int} for k in {items} if k != {int}]|sorted({items}, key=abs, reverse=move > 2)|"
    "grow({list}, {int})|"
    "ROWS[{index}]|{array}[{index}].tolist()|[i * k for i, k in enumerate({items}, start={int})]|"
    "{list}.copy()|"
    "[i - k for i, k in zip({items}, {items})]|[*{items}, {int}]|({list} or {list})|[n for n in {items}]",
    "set": "s|ODD|set({items})|{{{int}, {int}}}|({set} & {set})|({set} - {set})|({set} ^ {set})|"
    "{{k % 3 for k in {items}}}|{set}.union({items})",
    "items": "{list}|{list}|{set}|{pair}|range(({int}) % 5)|range(move, -3, ({int}) % 5 - 3)|"
    "reversed({list})|"
    "rising({list})|(k * n for k in {items})|{array}[{index}]|np.flatnonzero({array})|map(abs, {items})|"
    "{array}.flatten()|filter(None, {items})|{array}.diagonal()|{array}[:, {index}]|{array}.ravel()",
    "array": "self.board|self.other|{array}.T|{array}.copy()|({array} + {number})|({array} * {array})|"
    "({array} > {int})|{array}[::-1]|np.fliplr({array})|np.zeros((3, 3), np.int8)|"
    "{array}[{index}:, :{index}]",
    "statement": "n = {int}|m = {number}|n += {int}|p = {list}|q = {list}|s = {set}|self.y = {int}|"
    "self.x = {number}|self.x = {number}|self.x += {number}|self.mark = {text}|self.last = {pair}|"
    "self.a = {list}|self.a, self.b = {list}, {list}|self.g[{index}] = {list}|{list}[{index}] = {int}|"
    "{list}[{index}] += {int}|self.cells[{index}] = {any}|{list}.append({int})|q += {items}|p, q = q, p|"
    "{list}.sort()|{list}.reverse()|{list}.insert({int}, {int})|{list}.remove({int})|del {list}[{index}]|"
    "s.add({int})|s.discard({int})|s -= {set}|n, m = {pair}|{array}[{index}, {index}] = {number}|"
    "{array}[{index}] = {array}[{index}]|self.board = {array}|self.board, self.other = {array}, {array}|"
    "self.board += {int}|self.board[self.other > {int}] = {int}|self.y = int({test})|{list}[:] = {items}|"
    "self.g[0], self.g[1] = self.g[{index}], self.g[{index}]|late = {int}|self.y += late|assert {test}",
}
FEATURES = """
CENTRE, WORTH = {{10, 11, 14, 15, 18, 19}}, {{square: square % 5 for square in range(1, 33)}}


def note(squares, square):
    squares.add(square)


def feature(position):
    n, m, s, q = 0, 1, set(), []
    t = s
{body}
    return n + 100 * m + 10_000 * len(t) + 1000 * sum(s) + 7 * len(q)
"""
GRAMMAR_OF_FEATURES = {
    "int": "n|m|1|3|30|len({set})|sum({set})|max({set}, default=0)|min({set})|{int} + {int}|{int} - {int}|"
    "sum(WORTH[k] for k in {set} if {test})|next(iter({set}))|list({set})[0]|sorted({set})[-1]|"
    "q[-1]|int({test})|"
    "max({set}, key=lambda k: k % 4)|len(position.legal_moves())|position.state[0] % 7|WORTH.get({int}, 9)",
    "test": "{int} in {set}|{set} <= {set}|{set} == {set}|not {set}|{int} > {int}|position.turn == 'Black'|"
    "any(k > {int} for k in {set})|{set}.isdisjoint({set})",
    "set": "position.own|position.opposing|position.kings|position.own|CENTRE|s|t|({set} & {set})|"
    "({set} - {set})|"
    "({set} ^ {set})|{{k + 4 for k in {set}}}|{{{int}, 5}}|set({set})|{set}.union({set})",
    "statement": "n = {int}|n += {int}|m = max(m, {int})|s = {set}|t = {set}|s.add({int})|note(t, {int})|"
    "s -= {set}|t.discard({int})|q.append({int})|m = 2|n = 2 * n + {int}|t.update({set})",
}
GRAMMAR_OF_FEATURES["items"] = GRAMMAR_OF_FEATURES["set"]


class _Filler(dict):
    """Each placeholder becomes a random phrase. Deep down, only phrases with none are chosen."""

    def __init__(self, grammar, rng, depth, extras):
        self.grammar, self.rng, self.depth, self.extras = grammar, rng, depth, extras

    def __missing__(self, kind):
        phrases = self.grammar[kind].split("|") + self.extras * (kind == "int")
        if kind != "statement" and self.rng.random() < 0.3 * self.depth:
            phrases = sorted(phrases, key=lambda phrase: phrase.count("{"))[: 1 + len(phrases) // 4]
        inner = _Filler(self.grammar, self.rng, self.depth + 1, self.extras)
        phrase = self.rng.choice(phrases).format_map(inner)
        return f"({phrase})" if kind != "statement" and " " in phrase else phrase


def _block(grammar, rng, indent, extras, in_a_loop=False):
    filler, lines = _Filler(grammar, rng, 0, extras), []
    for _ in range(rng.randint(1, 3)):
        choice = rng.random() if indent < 4 else 1
        if choice < 0.15:
            lines += [f"if {filler['test']}:", *_block(grammar, rng, indent + 1, extras, in_a_loop)]
        elif choice < 0.3:  # a list that grows inside its own loop would never end
            items = filler["items"]
            items = f"list({items})" if rng.random() < 0.5 or grammar is GRAMMAR else items
            lines += [f"for j in {items}:", *_block(grammar, rng, indent + 1, ["j"] * 6, True)]
        elif choice < 0.4 and in_a_loop:
            lines += [f"if {filler['test']}:", f"    {rng.choice(['break', 'continue', 'return 3'])}"]
        else:
            lines.append(filler["statement"])
    return ["    " + line for line in lines]


def random_game(seed):
    lines = _block(GRAMMAR, random.Random(seed), 2, [])
    lines.append("    self.y += int(n) % 5 + int(m) % 3 + len(p) + len(q) + len(s)")
    return GAME.format(body="\n".join("    " + line for line in lines))


def random_feature(seed):
    return FEATURES.format(body="\n".join(_block(GRAMMAR_OF_FEATURES, random.Random(seed), 1, [])))
