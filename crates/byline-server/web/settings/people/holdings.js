// What ends or changes hands with a member, a role or a key, shown before it does.

/** @import { Holdings } from "byline-api" */
/** @import { Form, Values } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
/** @import { Effect } from "./effects.js" */
import { explain, ignoreProblem } from "../../api/problem.js";
import { el, fill, words } from "../../page/dom.js";
import { effectsOf } from "./effects.js";

const UNREAD = "Nothing is done yet, because the list above has changed. Read it, and press again.";

/**
 * Has a form list what it will do, and go through only once all of that has been on the screen.
 * @param {View} view
 * @param {(values: Values) => Promise<Holdings>} read For what is chosen in the form.
 * @param {Form} form
 * @returns {Promise<Form>}
 */
export async function withHoldings(view, read, form) {
  const note = el("div", { class: "holdings", role: "status" });
  /** @type {Set<string>} */
  let shown = new Set();
  let asked = {};

  /** @param {Values} values */
  async function show(values) {
    asked = values;
    const effects = await effectsOf(view, await read(values), values.heir);
    if (values === asked) {
      shown = new Set(effects.map(keyOf));
      fill(note, effectList(effects));
    }
    return effects;
  }

  await show(form.values ?? {});
  return {
    ...form,
    note,
    onChange: (values) => show(values).catch((error) => fill(note, explain(error))),
    async submit(values, changed, latest) {
      const known = shown;
      // What is already gone has no holdings, and the write knows whether it did that itself.
      const effects = await show(values).catch(ignoreProblem);
      if (effects?.some((effect) => !known.has(keyOf(effect)))) {
        throw new Error(UNREAD);
      }
      return form.submit(values, changed, latest);
    },
  };
}

/** @param {Effect} effect */
function keyOf({ fate, id }) {
  return `${fate} ${id}`;
}

/** @param {Effect[]} effects */
function effectList(effects) {
  if (effects.length === 0) {
    return el("p", { class: "hint" }, "Nothing else ends or changes hands.");
  }
  const lines = [...new Set(effects.map(({ fate }) => fate))].flatMap((fate) => {
    const things = effects.filter((effect) => effect.fate === fate);
    const names = things.flatMap(({ name }) => name ?? []);
    const unnamed = things.length - names.length;
    if (unnamed > 0) {
      names.push(`${unnamed} that you cannot see`);
    }
    return [el("dt", {}, fate), ...names.map((name) => el("dd", {}, words(name)))];
  });
  return el("dl", { class: "card" }, ...lines);
}
