/** @import { Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */

/**
 * Finds threads' titles for one visit to a page. Those that the tab lacks come from the whole list,
 * read once, since asking for a hidden thread by its id is a refusal in the audit view.
 * @param {Workspace} workspace
 * @returns {(ids: string[]) => Promise<Map<string, string>>}
 */
export function titleFinder({ api, threads }) {
  /** @type {Promise<Thread[]> | undefined} */
  let listing;

  /** @param {string} id */
  function known(id) {
    const thread = threads.get(id);
    // The tab does not find out when a run's thread is lost.
    return thread?.runId ? undefined : thread?.title;
  }

  return async (ids) => {
    const listed = ids.every(known) ? [] : await (listing ??= api.list("/threads"));
    const titles = new Map(listed.map(({ id, title }) => [id, title]));
    for (const id of ids) {
      const title = known(id);
      if (title) {
        titles.set(id, title);
      }
    }
    return titles;
  };
}
