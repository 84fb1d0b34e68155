// Questions to the server. While it does not answer, they are asked again, so a game goes on when it is back.

const RETRY_MS = 1000;

/** The server has understood the question, and refuses it. */
export class Refusal extends Error {}

/**
 * `onTrouble(text)` is called while there is no answer, and with "" once there is.
 * The answer is null as soon as `isWanted()` is false.
 */
export async function ask(path, question, onTrouble, isWanted = () => true) {
  const request = question && { method: "POST", body: JSON.stringify(question) };
  let hasFailed = false;
  while (isWanted()) {
    let trouble = "The server does not answer. Your game is kept, and goes on when boardlearn play is back.";
    let pause = RETRY_MS;
    try {
      const response = await fetch(path, request), text = await response.text();
      if (response.status === 409) return reload(); // the server has other rules or another player now
      if (response.status < 500) {
        onTrouble("");
        if (!isWanted()) return null;
        if (response.ok) return JSON.parse(text);
        throw new Refusal(text);
      }
      [trouble, pause] = ["The server has failed: see its terminal. Your game is kept.", 3 * RETRY_MS];
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    hasFailed = true;
    onTrouble(trouble);
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
  if (hasFailed) await ask("setup", null, onTrouble); // nothing else may be asked that would end the trouble
  return null;
}

function reload() {
  location.reload();
  return null;
}
