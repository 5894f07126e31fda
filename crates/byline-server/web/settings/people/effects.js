// Holdings in plain words.

/** @import { Holdings, Succession } from "byline-api" */
/** @import { View } from "../kit/listing.js" */
import { ignoreProblem } from "../../api/problem.js";
import { titleFinder } from "../../threads/titles.js";
import { nameOf } from "../kit/parts.js";

/**
 * @typedef {object} Effect
 * @property {string} fate The heading that it is listed under.
 * @property {string} id
 * @property {string} [name] Absent if the viewer may not see the thing.
 */

/**
 * @param {View} view
 * @param {Holdings} holdings
 * @param {string} [heirId] Who takes what can be handed on.
 * @returns {Promise<Effect[]>}
 */
export async function effectsOf(view, holdings, heirId) {
  const names = await visibleNames(view, holdings);
  const heir = heirId && nameOf(view, heirId);
  const { keys, invites, runs, turns, bots, grants, reviews, reviewsNotHandedOn } = holdings;

  /** @type {(fate: string, id: string, name?: string) => Effect} */
  const effect = (fate, id, name = names.get(id)) => ({ fate, id, name });
  /** @type {(fate: string, ids: string[]) => Effect[]} */
  const each = (fate, ids) => ids.map((id) => effect(fate, id));
  /** @type {(fate: string, named: string[]) => Effect[]} */
  const eachNamed = (fate, named) => named.map((name) => effect(fate, name, name));
  /** @type {(fate: string, ids: string[]) => Effect[]} For what has no name. */
  const counted = (fate, ids) => (ids[0] ? [effect(fate, `${ids}`, `${ids.length}`)] : []);

  /** @param {Succession} succession */
  function succession({ resourceId: id, hasHeir, heirId }) {
    if (!hasHeir) {
      // An owner needs the ID to take over what they cannot see.
      const fate = "Private things left with no editor, until an owner takes them over";
      return effect(fate, id, names.get(id) ?? id);
    }
    const editor = heirId ? nameOf(view, heirId) : "the longest-standing reader";
    return effect(`Private things of which ${editor} becomes the editor`, id);
  }

  /** @type {Record<keyof Holdings, Effect[]>} A new sort fails the type check until it is here. */
  const effects = {
    keys: keys.map(({ id, name, holderId }) => {
      return effect("Keys that stop working", id, `${name}, held by ${nameOf(view, holderId)}`);
    }),
    invites: invites.map(({ id, role }) => effect("Invites that end", id, `For one ${role}`)),
    runs: runs.map(({ threadId }) => effect("Runs that stop", threadId)),
    turns: counted("Bots' answers that stop", turns),
    bots: bots.map(({ id, name }) => {
      return effect(heir ? `Bots that ${heir} keeps instead` : "Bots that are removed", id, name);
    }),
    secrets: counted("Personal secrets that are erased", holdings.secrets),
    connections: eachNamed(
      "Connectors whose tokens for them are erased",
      holdings.connections ?? [],
    ),
    proposals: each("Proposals that are withdrawn", holdings.proposals),
    grants: grants.map(({ resourceId }) => effect("Private things that close to them", resourceId)),
    lastEditorOf: holdings.lastEditorOf.map(succession),
    reviews: each(
      heir ? `Documents that ${heir} reviews instead` : "Documents that they stop reviewing",
      reviews.filter((id) => !reviewsNotHandedOn.includes(id)),
    ),
    reviewsNotHandedOn: each(
      `Documents that ${heir} cannot edit, and so does not review`,
      reviewsNotHandedOn,
    ),
    reviewsForAdmins: each("Documents that admins review instead", holdings.reviewsForAdmins),
    groups: eachNamed("Groups that they leave", holdings.groups ?? []),
    approvals: each("Approvals that admins decide instead", holdings.approvals),
    rules: eachNamed("Rules whose failures go to every admin instead", holdings.rules),
    approverIn: eachNamed("Rules that need another approver's name", holdings.approverIn),
  };
  return Object.values(effects).flat();
}

/**
 * They come from lists, since asking for a hidden thing by its ID is a refusal in the audit view.
 * @param {View} view
 * @param {Holdings} holdings
 */
async function visibleNames(view, { grants, lastEditorOf, reviews, ...holdings }) {
  const { api } = view;
  const hasDocuments = grants.length + lastEditorOf.length + reviews.length > 0;
  const pending = { status: "pending" };
  const lists = await Promise.all([
    hasDocuments && api.list("/artifacts").catch(ignoreProblem),
    hasDocuments && api.list("/artifacts", { archived: "true" }).catch(ignoreProblem),
    holdings.proposals.length > 0 && api.list("/proposals", pending).catch(ignoreProblem),
    holdings.approvals.length > 0 && api.list("/approvals", pending).catch(ignoreProblem),
  ]);
  const threadIds = [...grants, ...lastEditorOf]
    .map(({ resourceId }) => resourceId)
    .filter((id) => id.startsWith("thr_"))
    .concat(holdings.runs.map(({ threadId }) => threadId));
  const names = await titleFinder(view)(threadIds);
  for (const list of lists) {
    for (const item of list || []) {
      names.set(item.id, "name" in item ? item.name : item.text);
    }
  }
  return names;
}
