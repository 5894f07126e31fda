import { Problem } from "./problem.js";

const FIRST_WAIT = 400;
const LONGEST_WAIT = 5000;
const BRIEF_TRIES = 3;

/**
 * Waits longer after each failure, by an uneven amount so that tabs do not all return at once.
 * @param {number} failures
 * @param {number} [atLeast] milliseconds
 */
export function backOff(failures, atLeast = 0) {
  const wait = Math.min(FIRST_WAIT * 2 ** failures, LONGEST_WAIT) * (0.5 + Math.random() / 2);
  return new Promise((resolve) => setTimeout(resolve, Math.max(wait, atLeast)));
}

/**
 * Repeats a request for as long as its failure may pass. The request must be safe to repeat.
 * @template T
 * @param {() => Promise<T>} request
 * @param {(problem: Problem, failures: number) => void} [onFailure] It gives up by throwing.
 * @returns {Promise<T>}
 */
export async function persist(request, onFailure) {
  for (let failures = 0; ; failures += 1) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof Problem && error.isPassing)) {
        throw error;
      }
      onFailure?.(error, failures + 1);
      await backOff(failures, error.retryAfter);
    }
  }
}

/**
 * Repeats a request only for as long as someone would watch a button.
 * @template T
 * @param {() => Promise<T>} request
 */
export function retryBriefly(request) {
  return persist(request, (problem, failures) => {
    if (failures === BRIEF_TRIES || problem.retryAfter > LONGEST_WAIT) {
      throw problem;
    }
  });
}

/** `crypto.randomUUID` is missing on plain HTTP, where a self-hosted server often is. */
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
