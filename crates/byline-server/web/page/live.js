/**
 * Passes messages to listeners, each for as long as its lifetime lasts.
 * @template T
 */
export class Channel {
  /** @type {Set<(message: T) => void>} */
  #listeners = new Set();

  /**
   * @param {(message: T) => void} listener
   * @param {AbortSignal} [lifetime]
   */
  listen(listener, lifetime) {
    if (!lifetime?.aborted) {
      this.#listeners.add(listener);
      lifetime?.addEventListener("abort", () => this.#listeners.delete(listener));
    }
  }

  /** @param {T} message */
  send(message) {
    for (const listener of [...this.#listeners]) {
      // An earlier listener may have ended this one's lifetime.
      if (this.#listeners.has(listener)) {
        listener(message);
      }
    }
  }
}

/**
 * A value that the page follows.
 * @template T
 */
export class Live {
  /** @type {Channel<T>} */
  #changes = new Channel();
  #value;

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  /** @param {T} value */
  set(value) {
    if (value !== this.#value) {
      this.#value = value;
      this.#changes.send(value);
    }
  }

  /**
   * @param {(value: T) => void} listener
   * @param {AbortSignal} [lifetime]
   */
  onChange(listener, lifetime) {
    this.#changes.listen(listener, lifetime);
  }

  /**
   * Calls `draw` now and after every change.
   * @param {(value: T) => void} draw
   * @param {AbortSignal} lifetime
   */
  watch(draw, lifetime) {
    this.onChange(draw, lifetime);
    draw(this.#value);
  }
}
