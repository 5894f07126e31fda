/** @import { Child } from "../page/dom.js" */
import { Problem } from "../api/problem.js";
import { el } from "../page/dom.js";
import { setTitle } from "../page/router.js";

export const KEPT_OUT = "A guardrail keeps you out of this workspace. Ask an owner to remove it.";

/**
 * Every role may sign in and enter, so only a guardrail forbids either.
 * @param {unknown} error Of signing in, or of opening the workspace.
 */
export function isKeptOut(error) {
  return error instanceof Problem && error.code === "forbidden";
}

/**
 * The frame of the pages that someone sees before they are in.
 * @param {string} title
 * @param {string} lead
 * @param {Child[]} content
 */
export function door(title, lead, ...content) {
  setTitle(title);
  return el(
    "main",
    { class: "door" },
    el("img", { src: "/assets/favicon.svg", alt: "Byline", width: "40", height: "40" }),
    el("h1", {}, title),
    el("p", { class: "lead" }, lead),
    ...content,
  );
}

export function nameInput() {
  return el("input", {
    name: "name",
    required: true,
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: "false",
  });
}

/** @param {"current-password" | "new-password"} autocomplete */
export function passwordInput(autocomplete) {
  return el("input", { name: "password", type: "password", required: true, autocomplete });
}
