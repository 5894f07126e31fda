/** @import { Renderer } from "../entries/renderers.js" */
import { explain } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { signed } from "../entries/byline.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { onRedaction } from "../redaction/facts.js";

const LINES_SHOWN = 60;
/** A larger patch is fetched only when the reader unfolds it. */
const SMALL = 20_000;

/** @type {Renderer} */
export function patchCard(entry, view) {
  const { runId, bytes, branch } = entry.payload;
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

  const fate = branch ? ["Pushed as ", el("code", {}, String(branch))] : ["Not pushed"];
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon("proposal")),
    el(
      "div",
      { class: "run-title" },
      el("strong", {}, "Patch"),
      el("p", { class: "hint" }, ...fate),
    ),
    el("a", { class: "button small", href, download: `${runId}.patch` }, "Download"),
  );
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
  const [header = "", ...notes] =
    part.split(/^(?=--- |GIT binary patch)/m, 1)[0]?.split("\n") ?? [];
  const facts = notes.filter((line) => line && !line.startsWith("index "));
  const start = part.indexOf("\n--- ") + 1;
  const name = /^diff --git a\/(.*) b\/\1$/.exec(header)?.[1] ?? header;
  return [
    el("p", { class: "text" }, words(name, "name"), " ", words(facts.join(", "), "hint")),
    start > 0 && diffView(part.slice(start), LINES_SHOWN),
  ];
}
