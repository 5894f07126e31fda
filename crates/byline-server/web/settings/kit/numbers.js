// Numbers as people type them. A browser's own number box drops letters silently.

const HAS_DECIMAL_COMMA = (0.5).toLocaleString().includes(",");

/**
 * @typedef {object} NumberType
 * @property {string} inputmode
 * @property {(text: string) => number} parse It gives NaN for what is no such number.
 * @property {string} demand
 */

/** @type {Record<string, NumberType | undefined>} */
export const NUMBER_TYPES = {
  integer: {
    inputmode: "numeric",
    parse: (text) => (/^\s*\d{1,15}\s*$/.test(text) ? Number(text) : NaN),
    demand: "a whole number of up to 15 digits, such as 1000",
  },
  decimal: {
    inputmode: "decimal",
    parse(text) {
      // Where a comma is the decimal mark, a phone's keypad has no point.
      const plain = HAS_DECIMAL_COMMA ? text.replace(",", ".") : text;
      return /^\s*(\d{1,15}\.?|\d{0,15}\.\d+)(e-\d+)?\s*$/.test(plain) ? Number(plain) : NaN;
    },
    demand: "a number that is not negative, such as 2.5",
  },
};
