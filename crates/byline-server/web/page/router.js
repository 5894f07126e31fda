import { Channel, Live } from "./live.js";

/** The workspace's name, from `/w/{slug}/…`. Going to another workspace loads the page again. */
export const slug = location.pathname.split("/")[2] ?? "";

const root = `/w/${slug}`;

/** The path below the workspace: empty at its home. */
export const place = new Live(currentPlace());

/** The part of the address from its `?` on. */
export const parameters = new Live(location.search);

/** @type {Channel<void>} Each move, even to the same place or only to another `#`. */
export const moves = new Channel();

export const paths = {
  home: root,
  activity: `${root}/activity`,
  channels: `${root}/channels`,
  guide: `${root}/guide`,
  inbox: `${root}/inbox`,
  settings: `${root}/settings`,
  thread: (/** @type {string} */ id) => `${root}/threads/${encodeURIComponent(id)}`,
  /** @type {(threadId: string, id: string) => string} */
  entry: (threadId, id) => `${root}/threads/${threadId}/${encodeURIComponent(id)}`,
  documents: `${root}/documents`,
  document: (/** @type {string} */ id, below = "") => `${root}/documents/${id}${below}`,
  proposal: (/** @type {string} */ id, below = "") => `${root}/proposals/${id}${below}`,
  rules: `${root}/rules`,
  rule: (/** @type {string} */ name) => `${root}/rules/${encodeURIComponent(name)}`,
  ruleDraft: `${root}/rule-drafts`,
  ruleRun: (/** @type {string} */ id) => `${root}/rule-runs/${id}`,
  search: (/** @type {string} */ q) => `${root}/search${q && `?${new URLSearchParams({ q })}`}`,
};

function currentPlace() {
  return location.pathname.slice(root.length).replace(/\/$/, "");
}

/**
 * @param {string} path
 * @param {{replace?: boolean}} [options]
 */
export function navigate(path, { replace = false } = {}) {
  if (replace || path === location.pathname + location.search + location.hash) {
    history.replaceState(null, "", path);
  } else {
    history.pushState(null, "", path);
  }
  arrive();
}

function arrive() {
  place.set(currentPlace());
  parameters.set(location.search);
  moves.send();
}

/** Follows links within the workspace, and the back button, without loading the page again. */
export function startRouter() {
  addEventListener("popstate", arrive);
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const modified = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (link && !modified && isInWorkspace(link)) {
      event.preventDefault();
      navigate(link.pathname + link.search + link.hash);
    }
  });
}

/** @param {HTMLAnchorElement} link */
function isInWorkspace(link) {
  return link.origin === location.origin && `${link.pathname}/`.startsWith(`${root}/`);
}

/**
 * @param {string} title
 * @param {number} [waiting] How many items are in the inbox.
 * @param {boolean} [hasMore] Whether it holds more than those.
 */
export function setTitle(title, waiting = 0, hasMore = false) {
  const count = waiting > 0 ? `(${waiting}${hasMore ? "+" : ""}) ` : "";
  document.title = `${count}${title} · Byline`;
}
