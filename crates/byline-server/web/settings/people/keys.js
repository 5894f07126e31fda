/** @import { Key } from "byline-api" */
/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { copyable } from "../../page/copyable.js";
import { lostSecret } from "../../page/lost-secret.js";
import { localMoment } from "../../page/time.js";
import { titleFinder } from "../../threads/titles.js";
import { among } from "../kit/forms.js";
import { listing } from "../kit/listing.js";
import { expiryField, expiryText, tag } from "../kit/parts.js";
import { withHoldings } from "./holdings.js";

/** @typedef {"/keys" | `/bots/${string}/keys`} KeysPath */

/** @type {import("../sections.js").Section} */
export const keys = {
  path: "keys",
  title: "Keys",
  needs: "viewer",
  about: "A key lets a script or a coding agent act as you. Give it no more than it needs.",
  draw: async (view) => [await keyListing(view, "/keys", true)],
};

/**
 * @param {View} view
 * @param {string} [none] The label of an empty choice.
 */
export async function threadChoices({ api }, none) {
  const threads = (await api.list("/threads")).filter((thread) => !thread.parentThreadId);
  return among(threads, none);
}

/**
 * @param {View} view
 * @param {KeysPath} path
 * @param {boolean} mayIssue
 */
export function keyListing(view, path, mayIssue) {
  const findTitles = titleFinder(view);

  /** @param {Key} key */
  async function withTitles(key) {
    const ids = key.scope.threadIds ?? [];
    const titles = await findTitles(ids);
    return { ...key, where: ids.map((id) => titles.get(id) ?? id).join(", ") };
  }

  return listing(view, {
    title: "Issued keys",
    load: async () => Promise.all((await view.api.list(path)).map(withTitles)),
    empty: `No keys yet. ${mayIssue ? "Make one to use the API or MCP." : "Ask its keeper for one."}`,
    actions: [mayIssue && ["New key", () => keyForm(view, path)]],
    row: ({ id, name, scope, where, createdAt, expiresAt }) => ({
      name,
      badges: [scope.readOnly && tag("read only")],
      facts: [
        `Made ${localMoment(createdAt)}`,
        expiryText(expiresAt),
        scope.threadIds && `Only in ${where}`,
      ],
      actions: [["Revoke", () => revocationForm(view, id)]],
    }),
  });
}

/**
 * @param {View} view
 * @param {string} id
 */
function revocationForm(view, id) {
  return withHoldings(view, () => view.api.get(`/keys/${id}/holdings`), {
    action: "Revoke",
    about: "It stops working at once, as does all that was made with it.",
    danger: true,
    submit: () => view.api.delete(`/keys/${id}`),
  });
}

/**
 * @param {View} view
 * @param {KeysPath} path
 * @returns {Promise<Form>}
 */
async function keyForm(view, path) {
  const choices = await threadChoices(view);
  return {
    action: "Create key",
    fields: [
      { name: "name", label: "Name", example: "laptop", half: true },
      expiryField("90"),
      { name: "readOnly", label: "Read only", type: "checkbox" },
      choices.length > 0 && { name: "confined", label: "Only some threads", type: "checkbox" },
      { name: "threadIds", label: "Threads", type: "several", choices, when: (v) => v.confined },
    ],
    async submit({ name, expiresAt, readOnly, threadIds }) {
      if (threadIds?.length === 0) {
        throw new Error("choose at least one thread");
      }
      const scope = { readOnly, threadIds };
      const { key } = await view.api.post(path, { name, scope, expiresAt });
      return key
        ? copyable(key, "Copy this key now. It is never shown again.")
        : lostSecret("key", "Revoke it, and make another.");
    },
  };
}
