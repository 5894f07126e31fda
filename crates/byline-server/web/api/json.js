/** @type {((text: string) => unknown) | undefined} */
const rawJSON = Reflect.get(JSON, "rawJSON");

/** In valid JSON: a string, with its colon if it is a key, a brace, or a number. */
const TOKENS = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]|(-?\d[\d.eE+-]*)/g;

/**
 * Parses JSON. Where the browser can, a number too long for a double keeps its digits, so that
 * saving a document does not round the ids in it.
 * @param {string} text
 */
export function parseJson(text) {
  return rawJSON && /[\d.]{16}/.test(text) ? JSON.parse(text, keepDigits) : JSON.parse(text);
}

/**
 * Parses what a person has typed, so that the server is sent all of it or nothing. Of the browser's
 * own message, only the place is passed on.
 * @param {string} text
 * @param {string} what What to call it, such as "the schema".
 */
export function parseTypedJson(text, what) {
  let value;
  try {
    value = JSON.parse(text, rawJSON && keepAsWritten);
  } catch (cause) {
    const [, line, column] = /line (\d+) column (\d+)/.exec(String(cause)) ?? [];
    const place = line ? ` near line ${line}, column ${column}` : "";
    const advice = `check its quotes, commas and brackets${place}`;
    throw new Error(`${what} is not valid JSON; ${advice}`, { cause });
  }
  refuseLosses(text);
  return value;
}

/**
 * Parsing drops all but the last of a repeated key, and without `rawJSON` it rounds numbers.
 * @param {string} text Valid JSON.
 */
function refuseLosses(text) {
  /** @type {Set<string>[]} The keys of each object that is open. */
  const objects = [];
  for (const [token, string = "", colon, number] of text.matchAll(TOKENS)) {
    if (token === "{") {
      objects.push(new Set());
    } else if (token === "}") {
      objects.pop();
    } else if (colon) {
      const key = JSON.parse(string);
      if (objects.at(-1)?.has(key)) {
        throw new Error(`the key ${string} is there twice in one object; keep one of them`);
      }
      objects.at(-1)?.add(key);
    } else if (number && !Number.isFinite(Number(number))) {
      throw new Error(`the number ${number} is too large to keep; write it as a string`);
    } else if (number && !rawJSON && mayBeRounded(number)) {
      throw new Error(`this browser cannot keep the number ${number}; write it as a string`);
    }
  }
}

/**
 * An integer past a double's reach may have been rounded already, on its way to the screen.
 * @param {string} number
 */
function mayBeRounded(number) {
  const digits = (/** @type {string} */ text) => {
    return text.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
  };
  const value = Number(number);
  const isLongInteger = /^-?\d+$/.test(number) && !Number.isSafeInteger(value);
  return isLongInteger || digits(number) !== digits(String(value));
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

/** @type {typeof keepDigits} */
function keepAsWritten(_key, value, { source = "" } = {}) {
  return typeof value === "number" && String(value) !== source ? rawJSON?.(source) : value;
}
