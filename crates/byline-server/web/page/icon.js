const SVG = "http://www.w3.org/2000/svg";

/** Strokes on a grid of 16. */
const STROKES = {
  activity: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M8 4.8V8l2.2 1.6",
  archive: "M2.5 3h11v3h-11zM3.5 6v7h9V6M6.5 8.5h3",
  attach: "M13 7.5 8 12.5a3.2 3.2 0 0 1-4.5-4.5l5-5a2.1 2.1 0 0 1 3 3l-5 5A1 1 0 0 1 5 9.5L9.5 5",
  back: "M10 3 5 8l5 5",
  bell: "M3.5 11.5c1-1 1-3 1-5a3.5 3.5 0 0 1 7 0c0 2 0 4 1 5zM6.8 13.6h2.4",
  channel: "M6.5 2.5l-1.5 11M11 2.5l-1.5 11M3 6h10.5M2.5 10H13",
  check: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M5.5 8.2l1.8 1.8 3.2-3.7",
  close: "M4 4l8 8M12 4l-8 8",
  document: "M4 2.5h5.5l3 3v8H4zM9 2.5V6h3.5M6.5 8.5H10M6.5 11H10",
  down: "M8 3v10M4 9l4 4 4-4",
  eye: "M1.5 8c3-5.5 10-5.5 13 0-3 5.5-10 5.5-13 0M8 9.8a1.8 1.8 0 1 0 0-3.6 1.8 1.8 0 0 0 0 3.6",
  inbox: "M2 9l2-6h8l2 6v4H2zh3.5l1 1.8h3l1-1.8H14",
  invite: "M6.5 7.5a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5M2 13.5c0-4.5 9-4.5 9 0M13 5v4M11 7h4",
  link: "M6.5 9.5l3-3M7 4.5l1-1a3.1 3.1 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.1 3.1 0 0 1 3.5 8l1-1",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  more: "M3 8h.6M7.7 8h.6M12.4 8h.6",
  mute: "M2.5 6h2.5l3.5-3v10L5 10H2.5zM11 6.5l3 3M14 6.5l-3 3",
  pin: "M5 2.5h6M6 2.5V7l-2 3h8l-2-3V2.5M8 10v4",
  plug: "M6 2v3M10 2v3M4 5h8v2.5a4 4 0 0 1-8 0zM8 11.5V14",
  plus: "M8 3v10M3 8h10",
  proposal: "M3 13l.7-3L11 2.7 13.3 5 6 12.3zM9.5 4.2l2.3 2.3",
  redact: "M3 4.5h10M6 4.5v-2h4v2M4.5 4.5l.5 9h6l.5-9",
  reply: "M6 3.5 2.5 7 6 10.5M2.5 7H9a4.5 4.5 0 0 1 4.5 4.5v1",
  rule: "M9 2 3.5 9H7.5L7 14l5.5-7H8.5z",
  run: "M3 4.5 6.5 8 3 11.5M8.5 12H13",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9M10.5 10.5l3 3",
  send: "M8 13V3M4 7l4-4 4 4",
  settings: "M2.5 5h5M11 5h2.5M2.5 11H5M8.5 11h5M7.5 3.2h3.5v3.6H7.5zM5 9.2h3.5v3.6H5z",
  share: "M10 3.5 13.5 7 10 10.5M13.5 7H7a4.5 4.5 0 0 0-4.5 4.5v1",
  shield: "M8 2l5 2v4c0 3-2.5 5-5 6-2.5-1-5-3-5-6V4z",
  signOut: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  smile: "M8 14A6 6 0 1 0 8 2a6 6 0 0 0 0 12M5.7 9.6c1.2 1.5 3.4 1.5 4.6 0M6 6.3v.4M10 6.3v.4",
  theme: "M8 13.5a5.5 5.5 0 1 0 0-11 5.5 5.5 0 0 0 0 11zv-11M8 6h4.5M8 10h4.5M8 8h5.5",
  thread: "M2.5 3h11v8H8l-3 2.5V11H2.5z",
  thumbDown: "M5 9H2.5V2.5H5zl2.5 5C9 14 9.5 13 9 10h4.5l-1.5-7.5H5",
  thumbUp: "M5 7H2.5v6.5H5zl2.5-5C9 2 9.5 3 9 6h4.5L12 13.5H5",
  warning: "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
};

/** @typedef {keyof typeof STROKES} IconName */

/**
 * An icon is decoration: whatever holds it says the same in words.
 * @param {keyof typeof STROKES} name
 */
export function icon(name) {
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", STROKES[name]);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
