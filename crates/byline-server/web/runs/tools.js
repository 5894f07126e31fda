// A coding agent's tool calls, as its run reported them, each folded with its result.

/** @import { Series } from "../entries/renderers.js" */
import { signed } from "../entries/byline.js";
import { asText } from "../entries/transcript.js";
import { codeBlock } from "../markdown/highlight.js";
import { el, words } from "../page/dom.js";

const KINDS = ["pi.tool_call", "pi.tool_result", "pi.permission"];

/** @type {Series} */
export const agentTools = {
  includes: ({ payload, via }) => via.kind === "run" && KINDS.includes(payload.type),
  start(entry, view) {
    const row = signed(entry, view, el("div", { class: "box run-output agent-tools" }));
    extend(row, entry);
    return row;
  },
  extend,
};

/** @type {Series["extend"]} */
function extend(row, { payload }) {
  const { type, tool, ok, granted, text } = payload;
  const [call, given] = [asText(payload.call), asText(payload.arguments ?? "")];
  let fold = [...row.querySelectorAll("details")].findLast(({ dataset }) => dataset.call === call);
  if (!fold || type === "pi.tool_call") {
    // The first text among the arguments is mostly the command or the path.
    const gist = /":\s*"((?:\\.|[^"\\])+)/.exec(given)?.[1] ?? given;
    const label = el("summary", {}, words(asText(tool ?? "Result")), words(gist, "hint clipped"));
    fold = el("details", { "data-call": call }, label, given && codeBlock(given, "json"));
    row.querySelector(".agent-tools")?.append(fold);
  }
  const note =
    type === "pi.permission" ? (granted ? "permitted" : "refused") : ok === false && "failed";
  fold.firstElementChild?.append(note ? el("span", { class: "badge stderr" }, note) : "");
  fold.append(text ? codeBlock(asText(text)) : "");
}
