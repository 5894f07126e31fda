// Small pieces that several sections show.

/** @import { Workspace } from "../../workspace/workspace.js" */
/** @import { Field } from "./forms.js" */
import { el } from "../../page/dom.js";
import { icon } from "../../page/icon.js";
import { paths } from "../../page/router.js";
import { localMoment } from "../../page/time.js";

export const DAY = 86_400_000;

/** @param {string} section */
export function settingsPath(section) {
  return `${paths.settings}/${section}`;
}

/**
 * Leads from one item's page back to its section.
 * @param {string} section
 * @param {string} label
 */
export function upLink(section, label) {
  return el("a", { class: "up", href: settingsPath(section) }, icon("back"), label);
}

/**
 * @param {string} text
 * @param {"good" | "bad" | "caution" | "machine"} [tone]
 */
export function tag(text, tone) {
  return el("span", { class: "badge", "data-tone": tone }, text);
}

/**
 * @param {Workspace} workspace
 * @param {string} id
 */
export function nameOf({ members, groups }, id) {
  return (members.get(id) ?? groups.get(id))?.name ?? "a former member";
}

/** @param {Workspace} workspace */
export function present({ members }) {
  return members
    .all()
    .filter(({ removedAt, kind }) => !removedAt && !/^(system|group)$/.test(kind));
}

/**
 * Terms with their texts, leaving out those that have none.
 * @param {Record<string, string | false | null | undefined>} texts
 */
export function pairs(texts) {
  const lines = Object.entries(texts).flatMap(([term, text]) => {
    return text ? [el("dt", {}, term), el("dd", {}, text)] : [];
  });
  return el("dl", { class: "pairs" }, ...lines);
}

/**
 * @param {string} days The choice that it starts at. Empty means never.
 * @returns {Field}
 */
export function expiryField(days) {
  const spans = ["1", "7", "30", "90", "365"];
  /** @type {Field["choices"]} */
  const choices = spans.map((span) => [span, span === "1" ? "In a day" : `In ${span} days`]);
  choices.push(["", "Never"]);
  // It counts from when the form opens, so that pressing again makes the same request.
  const opened = Date.now();
  return {
    name: "expiresAt",
    label: "Expires",
    choices,
    value: days,
    optional: true,
    half: true,
    parse: (span) => new Date(opened + Number(span) * DAY).toISOString(),
  };
}

/** @param {string | null} [expiresAt] */
export function expiryText(expiresAt) {
  if (!expiresAt) {
    return "Never expires";
  }
  return `${Date.parse(expiresAt) < Date.now() ? "Expired" : "Expires"} ${localMoment(expiresAt)}`;
}
