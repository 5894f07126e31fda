/** @import { Thread } from "byline-api" */
/** @import { View } from "../kit/listing.js" */

/**
 * The top-level threads and the documents that the signed-in person can see.
 * @param {View} view
 * @param {Promise<Thread[]>} [listing] All threads, if they are being read already.
 * @returns {Promise<{id: string, name: string, private: boolean, memberIds?: string[]}[]>}
 */
export async function things({ api }, listing = api.list("/threads")) {
  const [threads, documents] = await Promise.all([listing, api.list("/artifacts")]);
  return [
    ...threads
      .filter((thread) => !thread.parentThreadId)
      .map((thread) => ({ ...thread, name: `Thread: ${thread.title}` })),
    ...documents.map((document) => ({ ...document, name: `Document: ${document.name}` })),
  ];
}
