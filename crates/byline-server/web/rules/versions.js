// A rule's text is saved against the version that it was made from, so that no one else's is lost.

/** @import { RuleCheck, RuleVersion } from "byline-api" */
/** @import { Api } from "../api/client.js" */
import { Problem } from "../api/problem.js";

/**
 * The rule that an edit is for.
 * @typedef {{id?: string, name: string}} Edited
 */

/**
 * Oldest first, and none once the rule is removed. Its id tells it from a later one of its name.
 * @param {Api} api
 * @param {Edited} rule
 * @returns {Promise<RuleVersion[]>}
 */
export async function versionsOf(api, { id, name }) {
  try {
    return (await api.get(`/rules/${id ?? name}/versions`)).items;
  } catch (error) {
    if (error instanceof Problem && error.status === 404) {
      return [];
    }
    throw error;
  }
}

/**
 * The installed text that a checked one was made from, and whether that is still the latest.
 * @param {Api} api
 * @param {RuleCheck} check
 * @param {Edited | undefined} rule
 * @param {number} version 0 for a new rule.
 */
export async function baseOf(api, check, rule, version) {
  const isSameName = check.name?.toLowerCase() === rule?.name.toLowerCase();
  if (rule && version > 0 && check.name && !isSameName) {
    throw new Error(
      `a rule keeps its name, which signs what it writes. Put back name = "${rule.name}", or add ` +
        "this as a new rule and remove the old one",
    );
  }
  if (!rule || !isSameName) {
    return { source: undefined, isLatest: true };
  }
  const versions = check.replaces ? await versionsOf(api, rule) : [];
  const source = versions.find((it) => it.version === version)?.source;
  const isLatest = (versions.at(-1)?.version ?? 0) === version;
  if (source === undefined && !isLatest) {
    throw staleRule();
  }
  return { source, isLatest };
}

/** What the server says of a save from an old version, for where the page finds that out first. */
export function staleRule() {
  const problem = new Problem(409, "the rule has been changed since you read it");
  return Object.assign(problem, { code: "edited" });
}

/**
 * A text that would merge into one that nobody has read counts too.
 * @param {unknown} error
 * @returns {error is Problem}
 */
export function isStaleRule(error) {
  return error instanceof Problem && ["edited", "digest_mismatch"].includes(error.code);
}
