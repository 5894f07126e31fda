import { el, words } from "../page/dom.js";

/**
 * The parts of `CONNECTOR__TOOL`. None of Byline's own tools has a connector.
 * @param {string} fullName
 */
export function splitToolName(fullName) {
  const [, connector, tool = fullName] = /^(.+?)__(.+)$/.exec(fullName) ?? [];
  return { connector, tool };
}

/** @param {string} fullName */
export function toolText(fullName) {
  const { connector, tool } = splitToolName(fullName);
  return connector ? `${tool} in ${connector}` : tool;
}

/** @param {string} fullName */
export function toolLabel(fullName) {
  const { connector, tool } = splitToolName(fullName);
  const place = connector ? [" in ", words(connector, "name")] : [];
  return el("span", { title: connector && fullName }, el("code", {}, tool), ...place);
}
