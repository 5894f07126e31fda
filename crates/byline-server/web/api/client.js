/** @import { Answer, Item, Page } from "./answers.js" */
import { slug } from "../page/router.js";
import { parseJson } from "./json.js";
import { Problem } from "./problem.js";
import { persist } from "./retry.js";

const PATIENCE = 30_000;
const UPLOAD_PATIENCE = 10 * 60_000;

/** @typedef {Record<string, string | null>} Query */

/** Calls one workspace's routes with the sign-in cookie, on behalf of one screen. */
export class Api {
  #onSignedOut;

  /**
   * @param {AbortSignal} lifetime
   * @param {() => void} [onSignedOut] Without it, a 401 is a problem like any other.
   */
  constructor(lifetime, onSignedOut) {
    this.lifetime = lifetime;
    this.#onSignedOut = onSignedOut;
  }

  /**
   * @param {string} path
   * @param {Query} [query]
   */
  url(path, query = {}) {
    const url = new URL(`/api/v1/workspaces/${slug}${path}`, location.origin);
    for (const [name, value] of Object.entries(query)) {
      if (value !== null) {
        url.searchParams.set(name, value);
      }
    }
    return url;
  }

  /**
   * Reads, waiting out any time when the server is away.
   * @template {string} Path
   * @param {Path} path
   * @param {Query} [query]
   * @returns {Promise<Answer<"GET", Path>>}
   */
  get(path, query) {
    return persist(() => this.#request(this.url(path, query), {}));
  }

  /**
   * Reads every page of a list.
   * @template {string} Path
   * @param {Path} path
   * @param {Query} [query]
   * @returns {Promise<Item<Path>[]>}
   */
  async list(path, query) {
    const items = [];
    /** @type {string | null} */
    let after = null;
    do {
      const answer = await this.get(path, { ...query, limit: "1000", after });
      const page = /** @type {Page<Item<Path>>} */ (answer);
      items.push(...page.items);
      after = page.next ?? null;
    } while (after !== null);
    return items;
  }

  /**
   * @template {string} Path
   * @param {Path} path
   * @param {object} body
   * @param {string} [idempotencyKey]
   * @returns {Promise<Answer<"POST", Path>>}
   */
  post(path, body, idempotencyKey) {
    const headers = new Headers({ "Content-Type": "application/json" });
    if (idempotencyKey) {
      headers.set("Idempotency-Key", idempotencyKey);
    }
    return this.#request(this.url(path), { method: "POST", headers, body: JSON.stringify(body) });
  }

  /**
   * @template {string} Path
   * @param {Path} path
   * @param {object} body
   * @returns {Promise<Answer<"PATCH", Path>>}
   */
  patch(path, body) {
    const headers = { "Content-Type": "application/json" };
    return this.#request(this.url(path), { method: "PATCH", headers, body: JSON.stringify(body) });
  }

  /**
   * @template {string} Path
   * @param {Path} path
   * @param {string} name
   * @param {ArrayBuffer} body
   * @param {string} idempotencyKey
   * @returns {Promise<Answer<"POST", Path>>}
   */
  upload(path, name, body, idempotencyKey) {
    const headers = {
      "Content-Type": "application/octet-stream",
      "Idempotency-Key": idempotencyKey,
    };
    const signal = AbortSignal.timeout(UPLOAD_PATIENCE);
    return this.#request(this.url(path, { name }), { method: "POST", headers, body, signal });
  }

  /** @param {string} path */
  async delete(path) {
    await this.#request(this.url(path), { method: "DELETE" });
  }

  /**
   * Once the screen is gone a request never settles, so none of that screen's code runs again.
   * @param {URL} url
   * @param {RequestInit} options
   */
  async #request(url, options) {
    try {
      if (!this.lifetime.aborted) {
        const answer = await exchange(url, options);
        if (!this.lifetime.aborted) {
          return answer;
        }
      }
    } catch (error) {
      if (error instanceof Problem && error.status === 401 && !this.lifetime.aborted) {
        this.#onSignedOut?.();
      }
      if (!this.lifetime.aborted) {
        throw error;
      }
    }
    return new Promise(() => {});
  }
}

/**
 * @param {URL} url
 * @param {RequestInit} options
 */
async function exchange(url, options) {
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE), ...options });
    if (response.ok) {
      return response.status === 204 ? null : parseJson(await response.text());
    }
  } catch {
    throw Problem.unreachable();
  }
  throw await Problem.of(response);
}
