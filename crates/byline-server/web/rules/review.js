// What a person reads before a rule is installed.

/** @import { Mistake, Rule, RuleCheck } from "byline-api" */
/** @import { Api } from "../api/client.js" */
import { codeBlock } from "../markdown/highlight.js";
import { button } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { whenClosed } from "../page/modal.js";
import { bindingList } from "./bindings.js";

const REPLACES =
  "It replaces the rule of this name. A new text has no access to private things until an editor " +
  "of each renews its grant.";

/** @param {Mistake} mistake */
function placeOf({ line, column, path }) {
  return line ? `Line ${line}, column ${column}` : path || "This rule";
}

/**
 * @param {Mistake[]} notes
 * @param {string} noun
 */
function counted({ length }, noun) {
  return length > 0 && `${length} ${noun}${length > 1 ? "s" : ""}`;
}

/**
 * @param {Pick<RuleCheck, "warnings"> & Partial<RuleCheck | Rule> & {mistakes?: Mistake[]}} review
 * @param {(mistake: Mistake) => void} [reveal] Shows a mistake's place in the text.
 */
export function ruleReview({ may = [], warnings, mistakes = [], bindings = [] }, reveal) {
  const notes = [...mistakes, ...warnings].map((note) => {
    const place = placeOf(note);
    return el(
      "p",
      { class: mistakes.includes(note) ? "verdict mistake" : "verdict warning" },
      reveal && note.line ? button("", () => reveal(note), place) : el("strong", {}, place),
      ": ",
      ...note.message.split("`").map((part, index) => el(index % 2 ? "code" : "bdi", {}, part)),
    );
  });
  const counts = [counted(mistakes, "mistake"), counted(warnings, "warning")];
  const rights = may.map((sentence) => el("li", {}, sentence));
  return el(
    "div",
    { class: "stacked rule-review" },
    notes[0] && el("h3", {}, counts.filter(Boolean).join(" and ")),
    ...notes,
    may[0] && el("div", {}, el("h3", {}, "This rule may…"), el("ul", {}, ...rights)),
    bindings[0] && el("div", {}, el("h3", {}, "Its names stand for…"), bindingList(bindings)),
  );
}

/**
 * @param {Api} api
 * @param {string} source
 * @returns {Promise<RuleCheck>}
 */
export function checkRule(api, source) {
  return api.postWithoutRetry("/rule-drafts/check", { source });
}

/**
 * Refuses a text that has a mistake, or that would replace a rule that it was not made from.
 * @param {RuleCheck} check
 * @param {boolean} isEdit
 */
export function refuseUnfit({ mistakes: [mistake], replaces, name }, isEdit) {
  if (mistake) {
    throw new Error(`${placeOf(mistake)}: ${mistake.message}`);
  }
  if (replaces && !isEdit) {
    throw new Error(
      `there is already a rule called ${name}; choose another name, or edit that one`,
    );
  }
}

/**
 * Shows a text and what it will be allowed, and resolves to whether the reader installs it.
 * @param {RuleCheck} check
 * @param {string} source
 * @param {HTMLElement} [changes] To the installed rule. Without them, the text is for a new one.
 * @returns {Promise<boolean>}
 */
export function confirmInstall(check, source, changes) {
  refuseUnfit(check, Boolean(changes));
  return new Promise((resolve) => {
    const dialog = openFormDialog(
      `Install ${check.name}?`,
      "Install",
      async () => resolve(true),
      check.replaces && el("p", { class: "verdict warning" }, REPLACES),
      changes,
      ruleReview(check),
      codeBlock(source, "toml"),
    );
    dialog.classList.add("setting", "rules");
    whenClosed(dialog, () => resolve(false));
  });
}

/** @type {Map<string, Rule["webhookSecret"]>} By rule, until its page has shown them once. */
export const newSecrets = new Map();

/**
 * @param {Api} api
 * @param {string} source
 * @param {number} [baseVersion] What it was made from. Without one, it replaces no rule.
 * @returns {Promise<string>} The rule's name.
 */
export async function installRule(api, source, baseVersion = 0) {
  const path = /** @type {const} */ (`/rules/${(await checkRule(api, source)).name}/versions`);
  const { id, name, webhookSecret } = await api.post(path, { source, baseVersion });
  newSecrets.set(id, webhookSecret);
  return name;
}

/** @param {Api} api */
export async function examples(api) {
  return (await api.get("/rule-drafts/examples")).items;
}
