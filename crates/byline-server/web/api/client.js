/** @import { Answer, Item, Page } from "./answers.js" */
/** @import { Write } from "./idempotency.js" */
import { slug } from "../page/router.js";
import { IdempotentWrites } from "./idempotency.js";
import { parseJson } from "./json.js";
import { Problem } from "./problem.js";
import { persist, retryBriefly } from "./retry.js";

const PATIENCE = 30_000;
const UPLOAD_PATIENCE = 10 * 60_000;
const SLOW_PATIENCE = 90_000;
const LARGEST_PAGE = 1000;

/** @typedef {Record<string, string | null>} Query */

/** Calls one workspace's routes with the sign-in cookie, on behalf of one screen. */
export class Api {
  #onSignedOut;
  #writes = new IdempotentWrites((write, key) => this.#send(write, key));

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
   * Reads an answer that is not JSON.
   * @param {string} path
   * @returns {Promise<string>}
   */
  getText(path) {
    return retryBriefly(() => this.#request(this.url(path), {}, String));
  }

  /**
   * Reads every page of a list, or as many as hold its first `most` items.
   * @template {string} Path
   * @param {Path} path
   * @param {Query} [query]
   * @param {number} [most]
   * @returns {Promise<Item<Path>[]>}
   */
  async list(path, query, most = Infinity) {
    /** @type {Item<Path>[]} */
    const items = [];
    let after = query?.after ?? null;
    do {
      const limit = String(Math.min(most - items.length, LARGEST_PAGE));
      const answer = await this.get(path, { ...query, limit, after });
      const page = /** @type {Page<Item<Path>>} */ (answer);
      items.push(...page.items);
      after = page.next ?? null;
    } while (after !== null && items.length < most);
    return items;
  }

  /**
   * Writes once, as `patch` and `delete` do, however often an answer is lost. For that, the same
   * input must make the same body: one that holds the present time is a new write on each press.
   * @template {string} Path
   * @param {Path} path
   * @param {object} body
   * @returns {Promise<Answer<"POST", Path>>}
   */
  post(path, body) {
    return this.#writes.run({ method: "POST", path, body: JSON.stringify(body) });
  }

  /**
   * A single try, for a route that stores nothing or ignores keys, or a caller with its own key.
   * @template {string} Path
   * @param {Path} path
   * @param {object} body
   * @param {string} [idempotencyKey]
   * @returns {Promise<Answer<"POST", Path>>}
   */
  postWithoutRetry(path, body, idempotencyKey) {
    return this.#send({ method: "POST", path, body: JSON.stringify(body) }, idempotencyKey);
  }

  /**
   * A single try with no body, for a route that waits on another server.
   * @template {string} Path
   * @param {Path} path
   * @returns {Promise<Answer<"POST", Path>>}
   */
  postAndWait(path) {
    const signal = AbortSignal.timeout(SLOW_PATIENCE);
    return this.#request(this.url(path), { method: "POST", signal });
  }

  /**
   * @template {string} Path
   * @param {Path} path
   * @param {object} body
   * @returns {Promise<Answer<"PATCH", Path>>}
   */
  patch(path, body) {
    return this.#writes.run({ method: "PATCH", path, body: JSON.stringify(body) });
  }

  /**
   * @template {string} Path
   * @param {Path} path
   * @param {string | null} name
   * @param {ArrayBuffer} body
   * @param {string} idempotencyKey
   * @param {AbortSignal} [wanted] Its end cancels the upload.
   * @returns {Promise<Answer<"POST", Path>>}
   */
  upload(path, name, body, idempotencyKey, wanted = this.lifetime) {
    const headers = {
      "Content-Type": "application/octet-stream",
      "Idempotency-Key": idempotencyKey,
    };
    const signal = AbortSignal.any([AbortSignal.timeout(UPLOAD_PATIENCE), wanted]);
    return this.#request(this.url(path, { name }), { method: "POST", headers, body, signal });
  }

  /** @param {string} path */
  async delete(path) {
    await this.#writes.run({ method: "DELETE", path });
  }

  /**
   * @param {Write} write
   * @param {string} [idempotencyKey]
   */
  #send({ method, path, body }, idempotencyKey) {
    const headers = new Headers(body ? { "Content-Type": "application/json" } : {});
    if (idempotencyKey && method === "POST") {
      headers.set("Idempotency-Key", idempotencyKey);
    }
    return this.#request(this.url(path), { method, headers, body });
  }

  /**
   * Once the screen is gone a request never settles, so none of that screen's code runs again.
   * @param {URL} url
   * @param {RequestInit} options
   * @param {(text: string) => any} [parse]
   */
  async #request(url, options, parse = parseJson) {
    try {
      if (!this.lifetime.aborted) {
        const answer = await exchange(url, options, parse);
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
 * @param {(text: string) => any} parse
 */
async function exchange(url, options, parse) {
  let response;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE), ...options });
    if (response.ok) {
      return response.status === 204 ? null : parse(await response.text());
    }
  } catch {
    throw Problem.unreachable();
  }
  throw await Problem.of(response);
}
