// Forms, declared as data.

/** @import { Child } from "../../page/dom.js" */
import { Problem, explain } from "../../api/problem.js";
import { openDialog } from "../../page/dialog.js";
import { el, fill } from "../../page/dom.js";
import { field, form, options } from "../../page/form.js";
import { trackChanges } from "./changes.js";
import { NUMBER_TYPES } from "./numbers.js";

/** @typedef {Record<string, any>} Values By field name. One that is empty or hidden is absent. */
/** @typedef {[value: string, label: string][]} Choices */

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} label
 * @property {string} [type] An input's type, "integer", "decimal", "lines", "code", or "several"
 *   of the choices.
 * @property {(text: string) => unknown} [parse] Turns what is typed or chosen into the value.
 * @property {Choices} [choices]
 * @property {(values: Values) => Choices} [choicesFor] Replaces them as earlier fields change.
 * @property {(value: unknown) => Values | undefined} [fills] What choosing puts in other fields.
 * @property {unknown} [value]
 * @property {string} [hint]
 * @property {string} [example]
 * @property {boolean} [optional]
 * @property {boolean} [half] It shares a line with its neighbour.
 * @property {(values: Values) => unknown} [when] Whether it is shown.
 * @property {string} [sentWith] A field that counts as changed whenever this one does.
 * @property {string} [trackedBy] For what is never shown again: the value that changes when it does.
 */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {() => unknown} read
 * @property {(value: any) => void} write
 */

/**
 * @typedef {object} Form
 * @property {string} action The label of its button.
 * @property {Child} [about]
 * @property {(Field | false)[]} [fields]
 * @property {Values} [values] What is being edited.
 * @property {() => Promise<Values | undefined>} [reread] Gives `values` afresh before a save, so
 *   that nobody's change to a field is replaced unseen. It gives nothing if the thing is gone.
 * @property {boolean} [danger]
 * @property {Child} [note] It follows the fields.
 * @property {(values: Values) => unknown} [onChange]
 * @property {(values: Values, changed: Values, latest: Values) => Promise<unknown>} submit
 *   An edit sends only `changed`, where an emptied field is undefined. `latest` is from `reread`.
 *   If it gives an element, a dialog shows that instead of closing.
 */

/**
 * @param {Field} spec
 * @returns {Control}
 */
function control({ label, type, choices, hint, example, optional, parse }) {
  if (type === "several") {
    const boxes = (choices ?? []).map(([choice, text]) => {
      return el("label", {}, el("input", { type: "checkbox", value: choice }), text);
    });
    const note = hint && el("p", { class: "hint" }, hint);
    const element = el("fieldset", {}, el("legend", {}, label), el("div", {}, ...boxes), note);
    const inputs = [...element.querySelectorAll("input")];
    return {
      element,
      read: () => inputs.filter((box) => box.checked).map((box) => box.value),
      write: (value) => inputs.forEach((box) => (box.checked = value?.includes(box.value))),
    };
  }
  if (type === "checkbox") {
    const box = el("input", { type });
    const element = field(label, box, hint);
    return { element, read: () => box.checked, write: (value) => (box.checked = value) };
  }

  const shared = { required: !optional, placeholder: example, spellcheck: `${type === "lines"}` };
  const autocomplete = type === "password" ? "new-password" : "off";
  const number = NUMBER_TYPES[type ?? ""];
  const keyboard = number ? { inputmode: number.inputmode } : { type };
  const input = /** @type {HTMLInputElement} */ (
    choices
      ? el("select", { required: !optional }, ...options(choices))
      : type === "lines" || type === "code"
        ? el("textarea", { ...shared, class: type, rows: type === "code" ? "8" : "3" })
        : el("input", { ...shared, ...keyboard, autocomplete, autocapitalize: "none" })
  );
  const toValue = parse ?? number?.parse ?? String;
  return {
    element: field(label, input, hint),
    read: () => (input.value === "" ? undefined : toValue(input.value)),
    write: (value) => (input.value = value ?? choices?.[0]?.[0] ?? ""),
  };
}

/**
 * Gives a menu other choices, and keeps the chosen one if it is among them.
 * @param {HTMLSelectElement} select
 * @param {Choices} choices
 */
function offer(select, choices) {
  const offered = [...select.options].map(({ value, textContent }) => [value, textContent]);
  if (JSON.stringify(offered) !== JSON.stringify(choices)) {
    const kept = choices.findIndex(([value]) => value === select.value);
    fill(select, ...options(choices));
    select.selectedIndex = Math.max(kept, 0);
  }
}

/**
 * Lays fields out, and gives a way to read them.
 * @param {(Field | false)[]} specs
 * @param {Values} [initial]
 */
export function fieldGroup(specs, initial = {}) {
  const fields = specs
    .filter((spec) => spec !== false)
    .map((spec) => ({ ...spec, ...control(spec) }));
  fields.forEach(({ name, value, write }) => write(initial[name] ?? value));
  for (const { fills, element, read } of fields.filter((field) => field.fills)) {
    element.addEventListener("change", () => {
      const filled = fills?.(read()) ?? {};
      fields.forEach(({ name, write }) => name in filled && write(filled[name]));
    });
  }

  function read() {
    /** @type {Values} */
    const values = {};
    for (const { name, when, half, choicesFor, element, read } of fields) {
      if (choicesFor) {
        offer(
          /** @type {HTMLSelectElement} */ (element.querySelector("select")),
          choicesFor(values),
        );
      }
      const hidden = when !== undefined && !when(values);
      element.hidden = hidden;
      element.classList.toggle("half", half === true);
      // The browser would otherwise demand a value for what cannot be seen.
      element.querySelector("[required]")?.toggleAttribute("disabled", hidden);
      values[name] = hidden ? undefined : read();
    }
    return values;
  }

  /** Reads values that are fit to send, or says which is not. */
  function readValid() {
    const values = read();
    const wrong = fields.find(({ name }) => Number.isNaN(values[name]));
    if (wrong) {
      wrong.element.querySelector("input")?.focus();
      throw new Error(`“${wrong.label}” must be ${NUMBER_TYPES[wrong.type ?? ""]?.demand}`);
    }
    return values;
  }

  const element = el(
    "div",
    { class: "fields", oninput: read, onchange: read },
    ...fields.map((f) => f.element),
  );
  read();
  return { element, fields, read, readValid };
}

/**
 * @param {Form} spec
 * @param {(answer: unknown) => unknown} [done]
 */
export function formOf(spec, done) {
  const { action, about, fields = [], values, danger, note, onChange, submit } = spec;
  const { element: group, fields: controls, read, readValid } = fieldGroup(fields, values);
  const changes = trackChanges(controls, spec);

  async function send() {
    const now = readValid();
    const { changed, latest } = await changes.take(now);
    const answer = await submit(now, changed, latest).catch(relabel);
    await done?.(answer);
  }

  /**
   * The server calls a field `maxSteps` or `repository.pushTo`, which the form does not.
   * @param {unknown} error
   */
  function relabel(error) {
    if (error instanceof Problem) {
      error.message = error.message.replace(/\b(?:[a-z]+\.)?([a-z]+[A-Z]\w*)/g, (path, word) => {
        const label = controls.find(({ name }) => name === word)?.label;
        return label ? `“${label}”` : path;
      });
    }
    throw error;
  }

  const lead = about && el("div", { class: "about" }, about);
  const element = form(action, send, lead, fields.length > 0 && group, note, changes.element);
  group.addEventListener("change", () => onChange?.(read()));
  element.classList.add("declared");
  element.classList.toggle("grave", danger === true);
  return element;
}

/**
 * @param {string} title
 * @param {() => Form | Promise<Form>} prepare
 * @param {() => unknown} [done]
 */
export async function openForm(title, prepare, done) {
  const body = el("div");
  try {
    const element = formOf(await prepare(), (answer) => {
      if (answer instanceof Element) {
        fill(body, answer);
        /** @type {HTMLElement | null} */ (body.querySelector("button, a.button"))?.focus();
      } else {
        dialog.close();
      }
      return done?.();
    });
    fill(body, element);
  } catch (error) {
    fill(body, el("p", { class: "problem", role: "alert" }, explain(error)));
  }
  const dialog = openDialog(title, body);
  dialog.classList.add("setting");
  return dialog;
}

/**
 * Choices among things that have a name or a title.
 * @param {{id: string, name?: string, title?: string}[]} items
 * @param {string} [none] The label of an empty choice, which comes first.
 * @returns {Choices}
 */
export function among(items, none) {
  const all = none ? [{ id: "", name: none }, ...items] : items;
  return all.map(({ id, name, title }) => [id, name ?? title ?? id]);
}
