// What a person has changed in a form, and whether someone else changed it first.

/** @import { Control, Field, Form, Values } from "./forms.js" */
import { Problem } from "../../api/problem.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";

const REMOVED = "this has been removed since you opened the form, so nothing is saved";
const CLASH = "Nothing is saved yet. Save again to replace that with what you have here.";

/**
 * @param {(Field & Control)[]} fields As they are when the form opens.
 * @param {Pick<Form, "values" | "reread">} form
 */
export function trackChanges(fields, { values, reread }) {
  /** As the server gave it. A control may read it back otherwise, as with line endings. */
  const base = { ...values };
  const shown = Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
  const element = el("div", { class: "clashes", role: "status" });

  /**
   * Gives the fields to send. It throws once for each change of someone else's that they replace.
   * @param {Values} now
   * @returns {Promise<{changed: Values, latest: Values}>}
   */
  async function take(now) {
    fill(element);
    const latest = reread ? await readOrFail(reread) : base;
    const touched = fields
      .filter(({ name, element }) => !element.hidden && !isSame(now[name], shown[name]))
      .flatMap(({ name, sentWith }) => [name, sentWith]);
    const changed = fields.filter(({ name }) => {
      return touched.includes(name) && !(reread && isSame(now[name], latest[name]));
    });
    const clashes = changed.filter(({ name, trackedBy = name }) => {
      return !isSame(base[trackedBy], latest[trackedBy]);
    });
    if (clashes.length > 0) {
      for (const { name, trackedBy = name } of clashes) {
        base[trackedBy] = latest[trackedBy];
        shown[name] = latest[name];
      }
      fill(element, ...clashes.map((field) => clashNote(field, latest[field.name])));
      element.scrollIntoView({ block: "center" });
      throw new Error(CLASH);
    }
    return { changed: Object.fromEntries(changed.map(({ name }) => [name, now[name]])), latest };
  }

  return { element, take };
}

/**
 * The names of those of these fields that the person has emptied, for a route's `clear`.
 * @param {Values} changed
 * @param {string[]} names
 */
export function emptied(changed, ...names) {
  return names.filter((name) => name in changed && changed[name] === undefined);
}

/** @param {() => Promise<Values | undefined>} reread */
async function readOrFail(reread) {
  const latest = await reread().catch((error) => {
    return error instanceof Problem && error.status === 404 ? undefined : Promise.reject(error);
  });
  if (!latest) {
    throw new Error(REMOVED);
  }
  return latest;
}

/** @type {(one: unknown, other: unknown) => boolean} */
function isSame(one, other) {
  return comparable(one) === comparable(other);
}

/**
 * Absent, empty and unticked are all the same to a form, and so is any order of ticked boxes.
 * @param {unknown} value
 */
function comparable(value) {
  const plain = value === false ? "" : (value ?? "");
  return JSON.stringify(Array.isArray(plain) ? [...plain].sort() : plain);
}

/**
 * @param {Field & Control} field
 * @param {unknown} theirs
 */
function clashNote(field, theirs) {
  const fact = `Someone has changed “${field.label}” since you opened this form`;
  if (field.trackedBy) {
    return el("p", { class: "verdict warning" }, `${fact}.`);
  }
  const adopt = button("button small", onclick, "Use theirs");
  adopt.ariaLabel = `Use theirs: ${field.label}`;
  const value = el("pre", {}, valueText(field, theirs));
  const note = el("div", { class: "verdict warning" }, `${fact}, to:`, value, adopt);

  function onclick() {
    field.write(theirs);
    field.element.dispatchEvent(new Event("input", { bubbles: true }));
    /** @type {HTMLElement} */ (field.element.querySelector("input, select, textarea")).focus();
    note.remove();
  }
  return note;
}

/**
 * @param {Field} field
 * @param {unknown} value
 */
function valueText({ type, choices }, value) {
  if (type === "checkbox") {
    return value ? "Ticked" : "Not ticked";
  }
  const labels = new Map(choices);
  const parts = [value ?? ""].flat().map((part) => labels.get(`${part}`) ?? `${part}`);
  return parts.join(", ") || "Nothing";
}
