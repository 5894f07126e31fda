// What the browser keeps for one workspace. Storage may be full or turned off, and the page works on.

import { slug } from "./router.js";

/** JSON values by name, in one part of the browser's storage. */
export class Memory {
  #area;
  #prefix;
  #unstored;

  /**
   * @param {"localStorage" | "sessionStorage"} area
   * @param {string} prefix
   * @param {Map<string, string>} [unstored] What storage refused. It lasts as long as the page.
   */
  constructor(area, prefix, unstored = new Map()) {
    this.#area = area;
    this.#prefix = prefix;
    this.#unstored = unstored;
  }

  /**
   * The part of this memory that goes by a name.
   * @param {string} name
   */
  within(name) {
    return new Memory(this.#area, `${this.#prefix}${name}:`, this.#unstored);
  }

  names() {
    const stored = this.#use((storage) => Object.keys(storage)) ?? [];
    return [...new Set([...stored, ...this.#unstored.keys()])]
      .filter((name) => name.startsWith(this.#prefix))
      .map((name) => name.slice(this.#prefix.length));
  }

  /** Whether closing the tab would lose any of it. */
  hasUnstored() {
    return [...this.#unstored.keys()].some((name) => name.startsWith(this.#prefix));
  }

  /**
   * @template T
   * @param {string} name
   * @param {T} otherwise
   * @returns {T}
   */
  recall(name, otherwise) {
    const key = this.#prefix + name;
    const unstored = this.#unstored.get(key);
    const value = unstored
      ? JSON.parse(unstored)
      : this.#use((storage) => JSON.parse(storage.getItem(key) ?? "null"));
    return value ?? otherwise;
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  remember(name, value) {
    const [key, json] = [this.#prefix + name, JSON.stringify(value)];
    try {
      window[this.#area].setItem(key, json);
      this.#unstored.delete(key);
    } catch {
      this.#unstored.set(key, json);
      // An old value would be worse than none.
      this.#use((storage) => storage.setItem(key, "null"));
    }
  }

  /** @param {string} name */
  forget(name) {
    this.#unstored.delete(this.#prefix + name);
    this.#use((storage) => storage.removeItem(this.#prefix + name));
  }

  clear() {
    this.names().forEach((name) => this.forget(name));
  }

  /**
   * Tells of what other tabs remember and forget here.
   * @param {(name: string, isForgotten: boolean) => void} listener
   * @param {AbortSignal} lifetime
   */
  onChange(listener, lifetime) {
    /** @param {StorageEvent} event */
    const hear = ({ key, newValue }) => {
      if (key?.startsWith(this.#prefix)) {
        listener(key.slice(this.#prefix.length), newValue === null);
      }
    };
    addEventListener("storage", hear, { signal: lifetime });
  }

  /**
   * @template T
   * @param {(storage: Storage) => T} work
   */
  #use(work) {
    try {
      return work(window[this.#area]);
    } catch {
      return undefined;
    }
  }
}

/** Every tab shares it, and it outlasts them. */
export const browserMemory = new Memory("localStorage", `workspace:${slug}:`);

/** It outlasts a reload, and ends with the tab. Signing out leaves it, so it holds nobody's words. */
export const tabMemory = new Memory("sessionStorage", `workspace:${slug}:`);

/**
 * A person's own part of the browser's memory. What anyone else has left there is erased.
 * @param {string} id
 */
export function claimMemory(id) {
  const people = browserMemory.within("person");
  const others = people.names().filter((name) => !name.startsWith(`${id}:`));
  others.forEach((name) => people.forget(name));
  return people.within(id);
}
