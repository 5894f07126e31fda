// The bytes of files that wait to be sent. As with text, they outlast the tab, and the page works on
// if storage is full or turned off.

import { slug } from "../page/router.js";

const STORE = "files";

/** @type {Map<string, ArrayBuffer>} What storage does not have, or not yet. */
const unstored = new Map();

/**
 * @template T
 * @param {(store: IDBObjectStore) => IDBRequest<T>} work
 * @returns {Promise<T>} It waits for the work to be committed.
 */
function inStore(work) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(`outbox:${slug}`);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onerror = reject;
    opening.onsuccess = () => {
      const transaction = opening.result.transaction(STORE, "readwrite");
      const request = work(transaction.objectStore(STORE));
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = reject;
      opening.result.close();
    };
  });
}

/**
 * @param {string} key
 * @param {ArrayBuffer} body
 */
export function shelve(key, body) {
  unstored.set(key, body);
  inStore((store) => store.put(body, key)).then(
    () => unstored.delete(key),
    () => {},
  );
}

/**
 * @param {string} key
 * @returns {Promise<ArrayBuffer | undefined>}
 */
export async function shelved(key) {
  return unstored.get(key) ?? inStore((store) => store.get(key)).catch(() => undefined);
}

/** Whether closing the tab would lose a file. */
export function hasUnshelved() {
  return unstored.size > 0;
}

/** @param {() => string[]} wanted Gives the keys of those to keep, at the last moment. */
export function clearShelf(wanted) {
  [...unstored.keys()].forEach((key) => wanted().includes(key) || unstored.delete(key));
  return inStore((store) => {
    const listing = store.getAllKeys();
    listing.onsuccess = () => {
      listing.result.forEach((key) => wanted().includes(`${key}`) || store.delete(key));
    };
    return listing;
  }).catch(() => {});
}
