/** @import { Renderer } from "../entries/renderers.js" */
import { signed } from "../entries/byline.js";
import { el } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { threadLink } from "../threads/link.js";
import { runControls } from "./controls.js";

/** @type {Renderer} */
export function runCard(entry, view) {
  const { childThreadId, runId, title } = entry.payload;
  const link = threadLink(view, String(childThreadId), String(title));
  const { runs } = view.workspace;
  const detail = el("p", { class: "hint" });
  runs.watch(() => {
    const { environment, patch } = runs.get(String(runId)) ?? {};
    const left = patch && (patch.branch ? `pushed ${patch.branch}` : "left a patch");
    detail.textContent = [environment && `In ${environment}`, left].filter(Boolean).join(" · ");
  }, view.lifetime);
  const card = el(
    "div",
    { class: "box run-card" },
    el("span", { class: "run-mark" }, icon("run")),
    el("div", { class: "run-title" }, el("p", { class: "hint" }, "Started a run"), link, detail),
    runControls(view, String(childThreadId), String(runId)),
  );
  return signed(entry, view, card);
}
