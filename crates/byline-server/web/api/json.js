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
 * Parses what a person has typed. Of the browser's own message, only the place is passed on.
 * @param {string} text
 * @param {string} what What to call it, such as "the schema".
 */
export function parseTypedJson(text, what) {
  try {
    return parseJson(text);
  } catch (cause) {
    const [, line, column] = /line (\d+) column (\d+)/.exec(String(cause)) ?? [];
    const place = line ? ` near line ${line}, column ${column}` : "";
    const advice = `check its quotes, commas and brackets${place}`;
    throw new Error(`${what} is not valid JSON; ${advice}`, { cause });
  }
}

/**
 * @param {string} _key
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_key, value, { source = "" } = {}) {
  const isLong = typeof value === "number" && source.length > 15;
  const isRounded = isLong && String(value) !== source && value.toExponential() !== source;
  return isRounded ? rawJSON?.(source) : value;
}
