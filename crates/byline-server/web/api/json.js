/** @type {((text: string) => unknown) | undefined} */
const rawJSON = Reflect.get(JSON, "rawJSON");

/**
 * Parses JSON. Where the browser can, a number too long for a double keeps its digits, so that
 * saving a document does not round the ids in it.
 * @param {string} text
 */
export function parseJson(text) {
  return rawJSON && /[\d.]{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_key, value, { source = "" } = {}) {
  const isRounded = typeof value === "number" && source.length > 15 && String(value) !== source;
  return isRounded ? rawJSON?.(source) : value;
}
