// What the browser keeps for the page: `own` for this tab, and `shared` for all of them.

class Store {
  #items = {}; // where the browser forbids storage, they last as long as the page

  constructor(name) {
    try {
      this.#items = window[name] ?? this.#items;
    } catch {}
  }

  read(key) {
    return JSON.parse(this.#items[`boardlearn ${key}`] ?? null);
  }

  /** False if there is no room. */
  write(key, value) {
    try {
      this.#items[`boardlearn ${key}`] = JSON.stringify(value);
      return true;
    } catch {
      return false;
    }
  }

  remove(key) {
    delete this.#items[`boardlearn ${key}`];
  }

  keys(prefix) {
    const found = Object.keys(this.#items).filter((key) => key.startsWith(`boardlearn ${prefix}`));
    return found.map((key) => key.slice("boardlearn ".length));
  }
}

export const own = new Store("sessionStorage"), shared = new Store("localStorage");
