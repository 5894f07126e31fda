// What a question of access can be about.

/** @import { Choices } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
/** @import { Sort } from "./actions.js" */
import { ignoreProblem } from "../../api/problem.js";
import { holds } from "../../members/roles.js";
import { nameOf, present } from "../kit/parts.js";
import { SORTS, actionLabel, neededFor } from "./actions.js";
import { things } from "./things.js";

/**
 * Those that the signed-in person can see, by sort.
 * @param {View} view
 * @returns {Promise<Record<Sort, Choices>>}
 */
export async function targets(view) {
  const { api, role } = view;
  const pending = { status: "pending" };
  const [places, proposals, approvals, calls, destinations, environments] = await Promise.all([
    things(view),
    api.list("/proposals", pending).catch(ignoreProblem),
    api.list("/approvals", pending).catch(ignoreProblem),
    api.list("/calls", pending).catch(ignoreProblem),
    holds(role.value, "admin") ? api.list("/destinations").catch(ignoreProblem) : undefined,
    holds(role.value, "member") ? api.list("/environments").catch(ignoreProblem) : undefined,
  ]);
  /** @type {(prefix: string) => Choices} */
  const placesOf = (prefix) => {
    return places.filter(({ id }) => id.startsWith(prefix)).map(({ id, name }) => [id, name]);
  };
  return {
    thread: placesOf("thr_"),
    document: placesOf("art_"),
    member: labelled("member", present(view), ({ name }) => name),
    group: labelled("group", view.groups.all(), ({ name }) => name),
    proposal: labelled("proposal", proposals, (p) => `${p.name}, by ${nameOf(view, p.authorId)}`),
    approval: labelled("approval", approvals, ({ text }) => text.slice(0, 80)),
    call: labelled("call", calls, ({ tool, botId }) => `${tool}, by ${nameOf(view, botId)}`),
    destination: labelled("destination", destinations, ({ name }) => name),
    environment: labelled("environment", environments, ({ name }) => name),
  };
}

/**
 * @template {{id: string}} T
 * @param {Sort} sort
 * @param {T[] | void} items
 * @param {(item: T) => string} describe
 * @returns {Choices}
 */
function labelled(sort, items, describe) {
  return (items || []).map((item) => [item.id, `${actionLabel(sort)}: ${describe(item)}`]);
}

/**
 * The choices for one action. The first names nothing.
 * @param {Record<Sort, Choices>} known
 * @param {string} action
 * @returns {Choices}
 */
export function targetChoices(known, action) {
  const sorts = SORTS.get(action) ?? [];
  const choices = sorts.flatMap((sort) => known[sort]);
  const needed = neededFor(action);
  if (needed) {
    return [["", choices[0] ? `Choose ${needed}…` : "None waits that you can see"], ...choices];
  }
  const any = sorts.includes("destination") ? "Any destination" : "Anything that is not private";
  return [["", any], ...choices];
}
