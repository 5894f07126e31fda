/** A request that failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  /** The server's stable name for the cause. */
  code = "";

  /**
   * @param {number} status
   * @param {string} detail
   * @param {number} [retryAfter] milliseconds
   */
  constructor(status, detail, retryAfter = 0) {
    super(detail);
    this.status = status;
    this.retryAfter = retryAfter;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }

  static unreachable() {
    return new Problem(0, "Byline cannot be reached; check your connection and try again");
  }

  /** @param {Response} response */
  static async of(response) {
    // A proxy's error page is not JSON.
    const body = await response.json().catch(() => null);
    const detail = body?.detail ?? `the server answered with status ${response.status}`;
    const retryAfter = Number(response.headers.get("Retry-After")) || 0;
    const problem = new Problem(response.status, String(detail), retryAfter * 1000);
    problem.code = String(body?.code ?? "");
    return problem;
  }
}

/**
 * The cause of a failure, as a sentence.
 * @param {unknown} error
 */
export function explain(error) {
  const detail = error instanceof Error ? error.message : String(error);
  const sentence = detail.charAt(0).toUpperCase() + detail.slice(1);
  return sentence.endsWith(".") ? sentence : `${sentence}.`;
}

/**
 * For work that nobody waits on: a refusal leaves the page as it is, and a bug is still thrown.
 * @param {unknown} error
 */
export function ignoreProblem(error) {
  if (!(error instanceof Problem)) {
    throw error;
  }
}
