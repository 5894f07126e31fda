/** Past this, a sum's digits are the noise of floating point. */
const MOST_DIGITS = 12;
const FEWEST_DIGITS = 3;

/**
 * A cost with two decimals, or more if it is too small for those to show it.
 * @param {number} cost
 * @param {number} [digits] The significant digits that must not be rounded away.
 */
export function costText(cost, digits = FEWEST_DIGITS) {
  const maximumFractionDigits = decimalsFor(cost, digits);
  return cost.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits });
}

/**
 * The cap in full, and what is used with enough digits to show which side of the cap it is on.
 * @param {number} used
 * @param {number} cap
 */
export function costOfCap(used, cap) {
  const side = (/** @type {number} */ cost) => Math.sign(cost - cap);
  const rounded = (/** @type {number} */ digits) => Number(used.toFixed(decimalsFor(used, digits)));
  let digits = FEWEST_DIGITS;
  while (digits < MOST_DIGITS && side(rounded(digits)) !== side(used)) {
    digits += 1;
  }
  return `${costText(used, digits)} of ${costText(cap, MOST_DIGITS)}`;
}

/**
 * @param {number} cost
 * @param {number} digits
 */
function decimalsFor(cost, digits) {
  const needed = digits - 1 - Math.floor(Math.log10(cost || 1));
  // Browsers format no more than 20.
  return Math.min(Math.max(needed, 2), 20);
}
