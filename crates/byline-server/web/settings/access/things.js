/** @import { View } from "../kit/listing.js" */

/**
 * The top-level threads and the documents that the signed-in person can see.
 * @param {View} view
 * @returns {Promise<{id: string, name: string, private: boolean, memberIds?: string[]}[]>}
 */
export async function things({ api }) {
  const [threads, documents] = await Promise.all([api.list("/threads"), api.list("/artifacts")]);
  return [
    ...threads
      .filter((thread) => !thread.parentThreadId)
      .map((thread) => ({ ...thread, name: `Thread: ${thread.title}` })),
    ...documents.map((document) => ({ ...document, name: `Document: ${document.name}` })),
  ];
}
