/** What a run keeps in the browser. Where storage is forbidden or full, play goes on without it. */
export class Shelf {
  #prefix;

  /** @param {string} name */
  constructor(name) {
    this.#prefix = `mouselab:1:${name}:`;
  }

  /** @returns {Map<string, any>} */
  all() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
      return new Map(keys.map((key) => [key.slice(this.#prefix.length), JSON.parse(localStorage[key])]));
    } catch {
      return new Map();
    }
  }

  /**
   * @param {string} key
   * @param {unknown} value Undefined removes the key.
   */
  put(key, value) {
    try {
      if (value === undefined) localStorage.removeItem(this.#prefix + key);
      else localStorage.setItem(this.#prefix + key, JSON.stringify(value));
    } catch {
      // The value is still in memory; only a reload would lose it.
    }
  }
}
