// The second half of a double click must not act again, nor land on whatever has come in the first one's place.

const SEEING_MS = 150; // A move's result must have been on the screen for so long, before a click can answer it.

/** Drops such clicks. A button of the class `repeats` takes every click, and so do two different places of the board. */
export function guardClicks(board) {
  let first = null, hasMoved = false, shownAt = Infinity;

  function isSecondHalf(button, count) {
    if (count !== 2 || !first) return false;
    if (button !== first && board.buttons.includes(button) && board.buttons.includes(first)) return false;
    if (button === first && button.classList.contains("repeats")) return false;
    return !hasMoved || button.id === "undo" || performance.now() < shownAt + SEEING_MS;
  }

  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (button && isSecondHalf(button, event.detail)) {
      event.stopPropagation();
      event.preventDefault();
    } else {
      [first, hasMoved] = [button, false];
    }
  }, true);

  return {
    moved: () => ([hasMoved, shownAt] = [true, Infinity]),
    shown: () => (shownAt = performance.now()),
  };
}
