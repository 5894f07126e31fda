/** @import { Api } from "./client.js" */
import { Channel } from "../page/live.js";
import { Problem, ignoreProblem } from "./problem.js";

/**
 * What the tab knows of one collection, such as the members, by id.
 * @template {{id: string}} T
 */
export class Directory {
  #api;
  #path;
  /** @type {Map<string, T>} */
  #known = new Map();
  /** @type {Map<string, Promise<T>>} */
  #loading = new Map();
  /** @type {Channel<void>} */
  #changes = new Channel();
  /** @type {Promise<unknown>} */
  #listing = Promise.resolve();

  /**
   * @param {Api} api
   * @param {string} path
   */
  constructor(api, path) {
    this.#api = api;
    this.#path = path;
  }

  all() {
    return [...this.#known.values()];
  }

  /** @param {string} id */
  get(id) {
    return this.#known.get(id);
  }

  /**
   * Whether an item is known, or on its way.
   * @param {string} id
   */
  has(id) {
    return this.#known.has(id) || this.#loading.has(id);
  }

  /** @param {T} item */
  put(item) {
    this.#known.set(item.id, item);
    this.#changes.send();
  }

  /**
   * Calls `draw` now and after every change.
   * @param {() => void} draw
   * @param {AbortSignal} lifetime
   */
  watch(draw, lifetime) {
    this.#changes.listen(draw, lifetime);
    draw();
  }

  /** Reads the whole list. */
  loadAll() {
    return this.take(/** @type {Promise<T[]>} */ (this.#api.list(this.#path)));
  }

  /** @param {Promise<T[]>} reading Some items that are on their way, which later reads wait for. */
  take(reading) {
    const listing = reading.then((items) => {
      items.forEach((item) => this.#known.set(item.id, item));
      this.#changes.send();
    });
    this.#listing = listing.catch(ignoreProblem);
    return listing;
  }

  /** @param {string[]} ids */
  forget(ids) {
    if (ids.filter((id) => this.#known.delete(id)).length > 0) {
      this.#changes.send();
    }
  }

  /**
   * Gives an item, asking the server only if it is not known yet.
   * @param {string} id
   */
  async find(id) {
    return this.get(id) ?? this.#loading.get(id) ?? this.load(id);
  }

  /**
   * Reads an item afresh. Reads take turns, so that an old answer never replaces a newer one.
   * @param {string} id
   */
  load(id) {
    const earlier = Promise.allSettled([this.#listing, this.#loading.get(id)]);
    const loading = earlier.then(() => this.#read(id));
    this.#loading.set(id, loading);
    return loading.finally(() => {
      if (this.#loading.get(id) === loading) {
        this.#loading.delete(id);
      }
    });
  }

  /**
   * Reads an item afresh, in the background.
   * @param {string} id
   */
  refresh(id) {
    this.load(id).catch(ignoreProblem);
  }

  /** @param {string} id */
  async #read(id) {
    try {
      const item = /** @type {T} */ (
        await this.#api.get(`${this.#path}/${encodeURIComponent(id)}`)
      );
      this.put(item);
      return item;
    } catch (error) {
      if (error instanceof Problem && error.status === 404) {
        this.forget([id]);
      }
      throw error;
    }
  }
}
