/** @import { Renderer } from "../entries/renderers.js" */
import { explain } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { signed } from "../entries/byline.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { onRedaction } from "../redaction/facts.js";
import { describeFile } from "./file-names.js";
import { pullRequestLink } from "./pull-request.js";

const LINES_SHOWN = 60;
/** A larger patch is fetched only when the reader unfolds it. */
const SMALL = 20_000;

/** @type {Renderer} */
export function patchCard(entry, view) {
  const { runId, bytes, branch, pullRequest } = entry.payload;
  const { api, stream } = view.workspace;
  const path = `/runs/${runId}/patch`;
  const { href } = api.url(path);
  const files = el("div", { class: "stacked" });

  async function load() {
    if (!fold.open) {
      return;
    }
    try {
      fill(files, ...(await api.getText(path)).split(/(?<=\n)(?=diff --git )/).flatMap(file));
    } catch (error) {
      fill(files, el("p", { class: "problem" }, explain(error)));
    }
  }

  // A run may change nothing, and only open the pull request for what is on the branch.
  const isEmpty = bytes === 0;
  const fate = branch
    ? [isEmpty ? "Already on " : "Pushed to ", el("code", {}, String(branch))]
    : ["Not pushed"];
  const link = pullRequestLink(pullRequest);
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon("proposal")),
    el(
      "div",
      { class: "run-title" },
      el("strong", {}, isEmpty ? "No new changes" : "Patch"),
      el("p", { class: "hint" }, ...fate, link && " · ", link),
    ),
    !isEmpty && el("a", { class: "button small", href, download: `${runId}.patch` }, "Download"),
  );
  if (isEmpty) {
    return signed(entry, view, el("div", { class: "box patch-card" }, head));
  }
  const summary = el("summary", {}, "Changes");
  const fold = el(
    "details",
    { class: "whole", open: Number(bytes) < SMALL, ontoggle: load },
    summary,
    files,
  );
  onRedaction(
    stream,
    () => {
      fill(files);
      void load();
    },
    view.lifetime,
  );
  return signed(entry, view, el("div", { class: "box patch-card stacked" }, head, fold));
}

/** @param {string} part One file's part of a git patch. */
function file(part) {
  const { name, notes } = describeFile(part.split(/\n(?=--- |GIT binary patch)/, 1)[0] ?? "");
  const start = part.indexOf("\n--- ") + 1;
  return [
    el("p", { class: "text" }, words(name, "name"), " ", words(notes.join(", "), "hint")),
    start > 0 && diffView(part.slice(start), LINES_SHOWN),
  ];
}
