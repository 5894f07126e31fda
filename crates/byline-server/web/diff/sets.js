/**
 * Whether two lists have the same members, in any order.
 * @param {string[]} a
 * @param {string[]} b
 */
export function isSameSet(a, b) {
  return a.length === b.length && a.every((member) => b.includes(member));
}

/**
 * Makes the changes that someone ticked and unticked in a form, to the set as it is now.
 * @template {string} T
 * @param {T[]} current
 * @param {{opened: T[], ticked: T[]}} form
 */
export function withTicks(current, { opened, ticked }) {
  const kept = current.filter((member) => ticked.includes(member) || !opened.includes(member));
  const added = ticked.filter((member) => !opened.includes(member));
  return [...new Set([...kept, ...added])];
}
