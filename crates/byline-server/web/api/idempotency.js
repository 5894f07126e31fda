// One Idempotency-Key for one intention. The same method, address and body are the same intention
// until the server has given a definite answer, in any tab and after a reload.

import { browserMemory } from "../page/memory.js";
import { Problem, Unconfirmed } from "./problem.js";
import { randomId, retryBriefly } from "./retry.js";

/** @typedef {{method: "POST" | "PATCH" | "DELETE", path: string, body?: string}} Write */

/** The keys of writes that have had no definite answer, by what they concern. */
const openKeys = browserMemory.within("idempotency");

/** Sends one screen's writes so that each happens once. */
export class IdempotentWrites {
  #send;
  /** @type {Map<string, Promise<any>>} */
  #underWay = new Map();

  /** @param {(write: Write, key: string) => Promise<unknown>} send */
  constructor(send) {
    this.#send = send;
  }

  /**
   * A write that is already under way is joined, as when a button is drawn again in mid-press.
   * @param {Write} write
   */
  run(write) {
    const intention = JSON.stringify(write);
    const answer =
      this.#underWay.get(intention) ??
      this.#settle(write, checksum(intention)).finally(() => this.#underWay.delete(intention));
    this.#underWay.set(intention, answer);
    return answer;
  }

  /**
   * @param {Write} write
   * @param {string} name
   */
  async #settle(write, name) {
    const keys = keysAbout(write.path, 2);
    const earlier = keys.recall(name, "");
    const key = earlier || newIdempotencyKey();
    let mayBeDone = earlier !== "";

    const tryOnce = async () => {
      keys.remember(name, key);
      try {
        return await this.#send(write, key);
      } catch (error) {
        // The server keeps keys only for a POST. A second DELETE finds its thing gone.
        const isGone = error instanceof Problem && error.code === "not_found";
        if (isGone && mayBeDone && write.method === "DELETE") {
          return null;
        }
        mayBeDone ||= error instanceof Problem && error.isInDoubt;
        throw error;
      }
    };

    try {
      const answer = await retryBriefly(tryOnce);
      // After a resume, a second pause is a new intention, and so is a grant after its removal.
      keys.clear();
      if (write.method === "DELETE") {
        keysAbout(write.path, 1).clear();
      }
      return answer;
    } catch (error) {
      if (mayBeDone && error instanceof Problem && error.isPassing) {
        throw new Unconfirmed(error);
      }
      keys.forget(name);
      throw error;
    }
  }
}

/** A UUIDv7. The server stores keys faster when they come in order of time. */
export function newIdempotencyKey() {
  const time = Date.now().toString(16).padStart(12, "0");
  const random = randomId();
  const variant = (8 + (parseInt(random.charAt(3), 16) % 4)).toString(16);
  const digits = `${time}7${random.slice(0, 3)}${variant}${random.slice(4, 19)}`;
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** The server knows a key only for the cookie that it came with. */
export function forgetIdempotencyKeys() {
  openKeys.clear();
}

/**
 * @param {string} path
 * @param {number} depth 1 for the path's collection, such as `/rules`, and 2 for its item.
 */
function keysAbout(path, depth) {
  return openKeys.within(path.split(/[/?]/, depth + 1).join("/"));
}

/**
 * FNV-1a, so that no body is stored. If two writes collide, the server refuses the second once.
 * @param {string} text
 */
function checksum(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index += 1) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  }
  return (hash >>> 0).toString(16);
}
