/** @import { Renderer } from "../entries/renderers.js" */
import { signed } from "../entries/byline.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { threadLink } from "../threads/link.js";
import { runControls } from "./controls.js";
import { pullRequestLink } from "./pull-request.js";

/** @type {Renderer} */
export function runCard(entry, view) {
  const { childThreadId, runId, title } = entry.payload;
  const link = threadLink(view, String(childThreadId), String(title));
  const { runs } = view.workspace;
  const detail = el("p", { class: "hint" });
  let shown = "";
  runs.watch(() => {
    const { environment, patch } = runs.get(String(runId)) ?? {};
    const left = patch && (patch.branch ? `pushed to ${patch.branch}` : "left a patch");
    const text = [environment && `In ${environment}`, left].filter(Boolean).join(" · ");
    // Any run's change calls this, and drawing the link anew would cost it the focus.
    if (shown !== `${text} ${patch?.pullRequest}`) {
      shown = `${text} ${patch?.pullRequest}`;
      const pullRequest = pullRequestLink(patch?.pullRequest);
      fill(detail, text, pullRequest && " · ", pullRequest);
    }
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
