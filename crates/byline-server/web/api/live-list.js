import { Live } from "../page/live.js";
import { ignoreProblem } from "./problem.js";

/** For more items than this, one read of their list is cheaper. */
export const MOST_READ_ALONE = 10;

/**
 * A list that facts change an item at a time. Changes take turns, so that an old answer never
 * replaces a newer one, and those that wait are made together.
 * @template {{id: string}} T
 */
export class LiveList {
  items = new Live(/** @type {T[]} */ ([]));

  #source;
  /** @type {Map<string, T>} */
  #known = new Map();
  /** @type {Set<string>} */
  #stale = new Set();
  #isAllStale = false;
  /** @type {(() => unknown)[]} */
  #waiting = [];
  #latestTurn = Promise.resolve();
  #turns = Promise.resolve();

  /**
   * @param {object} source
   * @param {() => Promise<T[]>} source.readAll
   * @param {(id: string) => Promise<T | undefined>} source.readOne Nothing, if it does not belong.
   * @param {(a: T, b: T) => number} source.order
   */
  constructor(source) {
    this.#source = source;
  }

  refresh() {
    return this.#inTurn(() => (this.#isAllStale = true));
  }

  /** @param {string[]} ids Items that may have joined the list, changed or left it. */
  fetch(ids) {
    return this.#inTurn(() => ids.forEach((id) => this.#stale.add(id)));
  }

  /** @param {(item: T) => unknown} test */
  reread(test) {
    return this.#each(test, ({ id }) => this.#stale.add(id));
  }

  /** @param {(item: T) => unknown} test */
  remove(test) {
    return this.#each(test, ({ id }) => this.#known.delete(id));
  }

  /**
   * @param {(item: T) => unknown} test
   * @param {Partial<T>} fields
   */
  update(test, fields) {
    return this.#each(test, (item) => this.#known.set(item.id, { ...item, ...fields }));
  }

  /** @param {() => Promise<T[]>} readMore */
  extend(readMore) {
    return this.#inTurn(async () => this.#add(await readMore()));
  }

  /**
   * @param {(item: T) => unknown} test
   * @param {(item: T) => void} change
   */
  #each(test, change) {
    return this.#inTurn(() => [...this.#known.values()].filter(test).forEach(change));
  }

  /** @param {() => unknown} change */
  #inTurn(change) {
    if (this.#waiting.push(change) === 1) {
      this.#latestTurn = this.#turns.then(() => this.#makeChanges());
      this.#turns = this.#latestTurn.catch(ignoreProblem);
    }
    return this.#latestTurn;
  }

  async #makeChanges() {
    try {
      for (const change of this.#waiting.splice(0)) {
        await change();
      }
      await this.#readStale();
    } finally {
      const items = [...this.#known.values()].sort(this.#source.order);
      if (JSON.stringify(items) !== JSON.stringify(this.items.value)) {
        this.items.set(items);
      }
    }
  }

  async #readStale() {
    const ids = [...this.#stale];
    const readsAll = this.#isAllStale || ids.length > MOST_READ_ALONE;
    this.#stale.clear();
    this.#isAllStale = false;
    if (readsAll) {
      const items = await this.#source.readAll();
      this.#known.clear();
      this.#add(items);
      return;
    }
    const items = await Promise.all(ids.map((id) => this.#source.readOne(id).catch(ignoreProblem)));
    ids.forEach((id) => this.#known.delete(id));
    this.#add(items.flatMap((item) => item ?? []));
  }

  /** @param {T[]} items */
  #add(items) {
    items.forEach((item) => this.#known.set(item.id, item));
  }
}
