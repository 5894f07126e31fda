/** A request that failed. Its status is 0 if no answer came. */
export class Problem extends Error {
  /** The server's stable name for the cause. */
  code = "";
  /** @type {Record<string, unknown>} What else the server said, such as the version it is at. */
  details = {};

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

  /** Whether the server may have done the work all the same. */
  get isInDoubt() {
    return this.status === 0 || this.status >= 500;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.isInDoubt || this.status === 408 || this.status === 429;
  }

  static unreachable() {
    return new Problem(0, "Byline cannot be reached; check your connection and try again");
  }

  /** @param {Response} response */
  static async of(response) {
    const { status, headers } = response;
    const body = await response.json().catch(() => null);
    // A proxy's error is a page, or JSON of its own.
    const isOurs = typeof body?.code === "string" && typeof body.detail === "string";
    const retryAfter = Number(headers.get("Retry-After")) || 0;
    const detail = isOurs ? body.detail : proxyFailure(status);
    const problem = new Problem(status, detail, retryAfter * 1000);
    return isOurs ? Object.assign(problem, { code: body.code, details: body }) : problem;
  }
}

/** A write that may have been done, and is safe to ask for again. */
export class Unconfirmed extends Problem {
  /** @param {Problem} cause */
  constructor({ status, code, message }) {
    const reason = code ? message : "Byline did not answer";
    super(
      status,
      `${asSentence(reason)} This may have gone through. Trying again will not do it twice.`,
    );
    this.code = code;
  }
}

/** @param {number} status */
function proxyFailure(status) {
  if (status >= 500 || status === 408) {
    return "Byline is not answering; try again in a moment";
  }
  if (status === 413) {
    return "this is larger than the proxy in front of Byline accepts";
  }
  if (status === 429) {
    return "there have been too many requests; try again in a moment";
  }
  return `something between you and Byline refused this (status ${status}); tell whoever runs this server`;
}

/**
 * The cause of a failure, as a sentence. Only the server's and the pages' own words are shown.
 * What the browser throws goes to the console.
 * @param {unknown} error
 */
export function explain(error) {
  if (typeof error === "string") {
    return asSentence(error);
  }
  if (error instanceof Problem || (error instanceof Error && error.constructor === Error)) {
    return asSentence(error.message);
  }
  reportError(error);
  return "Something went wrong in this page. Reload it and try again.";
}

/** @param {string} text */
function asSentence(text) {
  const sentence = text.charAt(0).toUpperCase() + text.slice(1);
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
