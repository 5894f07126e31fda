/** @import { Open } from "../workspace/routes.js" */
import { explain } from "../api/problem.js";
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { openNewThreadDialog } from "../threads/create.js";
import { STEPS } from "./steps.js";

/**
 * Progress is read from the workspace itself, so it is the same in every browser.
 * @type {Open}
 */
export async function guidePage(workspace, lifetime) {
  if (workspace.role.value !== "owner") {
    throw new Error("the set-up guide is for owners");
  }
  const view = { ...workspace, lifetime };
  const list = el("ol", { class: "card guide-steps" });
  const problem = el("p", { class: "problem", role: "alert" });
  const start = button("button", () => openNewThreadDialog(workspace), "Start a thread");

  /** @param {number} [at] The step to open. Without it, the one after the last that is done. */
  async function open(at) {
    const results = await Promise.all(STEPS.map((step) => step.result(view)));
    const current = at ?? results.findLastIndex(Boolean) + 1;
    const next = () => go(current + 1);
    const content = await STEPS[current]?.draw(view, next);
    const items = STEPS.map(({ title, about }, index) => {
      const here = index === current;
      const result = results[index];
      const head = button("", () => go(index), title);
      const skipped = index < current && "Skipped";
      return el(
        "li",
        { class: result ? "done" : undefined, "aria-current": here && "step" },
        el("h3", {}, head),
        el("p", { class: "hint" }, here ? about : result || skipped || about),
        here && el("div", { class: "guide-step" }, ...(content ?? [])),
      );
    });
    fill(list, ...items);
    start.classList.toggle("primary", !content);
  }

  /** @param {number} step */
  async function go(step) {
    try {
      await open(step);
      problem.textContent = "";
      (list.querySelector("[aria-current]")?.querySelector("button") ?? start).focus();
    } catch (error) {
      problem.textContent = explain(error);
    }
  }

  await open();
  const leave = el("a", { class: "button", href: paths.home }, "Go to the workspace");
  const body = el(
    "div",
    { class: "settings-body" },
    el("h2", {}, `Welcome to Byline, ${workspace.me.name}`),
    el(
      "p",
      { class: "about" },
      "A few steps to a working team. You can return here from Settings.",
    ),
    list,
    problem,
    el("div", { class: "actions" }, start, leave),
  );
  return { title: new Live("Set up"), element: el("div", { class: "settings-pane guide" }, body) };
}
