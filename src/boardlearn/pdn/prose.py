"""Telling a game's moves from those that are only mentioned in words outside braces."""

from dataclasses import dataclass


@dataclass
class Prose:
    """Follows one game's main line. A word begins a remark, and the game goes on only at a move number.

    So in `2. 15x22 25x18 Black resigned, as 8-11 loses`, the last move is 25x18.
    """

    played: int = 0
    """How many of the moves so far belong to the game."""
    _seen: int = 0
    _numbered: bool = False
    _in_remark: bool = False
    _word_line: int = 0
    _opens_with_words: bool = False
    _opens_in_a_sentence: bool = False
    _resumed_at: int | None = None  # the ply at which the game last went on, if on the line of a word

    def is_on(self, line: int) -> bool:
        """Whether a word stands earlier on this line."""
        return line == self._word_line

    def word(self, line: int) -> None:
        self._in_remark, self._word_line = True, line

    def move_number(self, line: int, ply: int) -> None:
        if self._in_remark or not self.is_on(line):
            self._resumed_at = ply if ply and self.is_on(line) else None
        self._numbered, self._in_remark = True, False

    def moves(self, line: int, total: int, numbered: bool) -> None:
        """Notes a run of moves that makes `total` so far. It is `numbered` if a move number is inside."""
        if not self._seen:
            self._opens_with_words, self._opens_in_a_sentence = bool(self._word_line), self.is_on(line)
            self._in_remark &= self.is_on(line)  # words on a line above the game are its title
        if numbered:
            self.move_number(line, self._seen)
        self._seen = total
        if not self._in_remark:
            self.played = total

    def surrounds_the_moves(self) -> bool:
        """Whether the moves stand inside a sentence, as they do in a remark between two games."""
        return self._opens_in_a_sentence or (self._opens_with_words and self._in_remark)

    def doubtful_from(self) -> int | None:
        """The first of the last moves, if nothing tells whether they are the game or a remark on it."""
        if self.played < self._seen and not (self._numbered and self.played):
            return self.played
        ply = self._resumed_at  # as in `better is 3. 8-11`, or `if 3. 8-11 29-25 then`
        return (
            ply
            if ply is not None and ply < self._seen and (self._in_remark or self._seen == ply + 1)
            else None
        )
