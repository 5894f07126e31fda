// What a tab keeps across a reload. Storage may be full or turned off, and the page works on.

/**
 * @template T
 * @param {string} name
 * @param {T} otherwise
 * @returns {T}
 */
export function recall(name, otherwise) {
  try {
    return JSON.parse(sessionStorage.getItem(name) ?? "null") ?? otherwise;
  } catch {
    return otherwise;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 */
export function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    // An old value would be worse than none.
    forget(name);
  }
}

/** @param {string} prefix Forgets every name that starts with this. */
export function forget(prefix) {
  try {
    const names = Object.keys(sessionStorage).filter((name) => name.startsWith(prefix));
    names.forEach((name) => sessionStorage.removeItem(name));
  } catch {
    // Without storage there is nothing to forget.
  }
}
