import { el } from "../page/dom.js";

/**
 * A link to a run's pull request, if it has one.
 * @param {unknown} address The forge gave it.
 */
export function pullRequestLink(address) {
  const href = String(address);
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  const number = /\/(\d+)$/.exec(href)?.[1];
  const label = number ? `Pull request #${number}` : "Pull request";
  return /^https?:\/\//.test(href) && el("a", attributes, label);
}
