/** @import { Api } from "../api/client.js" */
import { ignoreProblem } from "../api/problem.js";
import { retryBriefly } from "../api/retry.js";

const MOST_TEXTS = 1000;
const MOST_CHARACTERS = 2_000_000;

/** One line of words and sentence marks, which Markdown would leave as it is. */
const PROSE = /^\p{L}(?:[\p{L}\p{N} ,?!']|\.(?= |$))*$/u;

/** @typedef {Omit<import("byline-api").Texts, "texts">} Reading How a text is to be read. */

/** @type {Reading} */
export const CHAT = { style: "chat" };

/**
 * Has the server turn Markdown into HTML, in as few calls as its limits allow. A text is left out
 * if it needs no rendering or the server cannot give it, and is then shown as it was written.
 * @param {Api} api
 * @param {string[]} texts
 * @param {Reading} reading
 * @returns {Promise<Map<string, string>>} HTML, by text.
 */
export async function renderAll(api, texts, reading) {
  const wanted = [...new Set(texts)].filter((text) => text && !isProse(text));
  const rendered = new Map();
  for (const batch of batches(wanted)) {
    const items = await renderBatch(api, batch, reading);
    items.forEach((html, index) => rendered.set(batch[index], html));
  }
  return rendered;
}

/** @param {string} text */
function isProse(text) {
  return text.length < 500 && PROSE.test(text);
}

/** @param {string[]} texts */
function* batches(texts) {
  let batch = [];
  let size = 0;
  for (const text of texts) {
    if (batch.length === MOST_TEXTS || (size > 0 && size + text.length > MOST_CHARACTERS)) {
      yield batch;
      batch = [];
      size = 0;
    }
    batch.push(text);
    size += text.length;
  }
  if (batch.length > 0) {
    yield batch;
  }
}

/**
 * @param {Api} api
 * @param {string[]} texts
 * @param {Reading} reading
 * @returns {Promise<string[]>}
 */
async function renderBatch(api, texts, reading) {
  const render = () => api.postWithoutRetry("/render", { texts, ...reading });
  return (await retryBriefly(render).catch(ignoreProblem))?.items ?? [];
}
