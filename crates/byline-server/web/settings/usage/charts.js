// Lengths are percentages, so that a chart fits any width and its words keep their size.

import { el } from "../../page/dom.js";

const COMPACT = new Intl.NumberFormat(undefined, {
  notation: "compact",
  maximumSignificantDigits: 3,
});

export const compact = COMPACT.format;

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes A number is a percentage.
 * @param {(Element | string)[]} children
 */
function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, typeof value === "number" ? `${value}%` : value);
  }
  element.append(...children);
  return element;
}

/**
 * A bar whose parts lie end to end.
 * @param {Record<string, number>} parts By the class that colours each.
 * @param {number} whole
 */
export function meter(parts, whole) {
  let end = 0;
  const bars = Object.entries(parts).map(([name, amount]) => {
    const width = (100 * amount) / (whole || 1);
    end += width;
    return svg("rect", { class: name, x: end - width, width, height: 100 });
  });
  return svg("svg", { class: "meter", "aria-hidden": "true" }, ...bars);
}

/**
 * A stack of bars for each day, against a cap if there is one.
 * @param {string} title
 * @param {{label: string, parts: Record<string, number>}[]} days
 * @param {number | null} [cap]
 */
export function dayChart(title, days, cap) {
  const totals = days.map(({ parts }) => Object.values(parts).reduce((a, b) => a + b));
  const highest = Math.max(...totals, cap ?? 0, 10);
  const step = 10 ** Math.floor(Math.log10(highest));
  const top = Math.ceil(highest / step) * step;

  /** @type {(amount: number, style: string) => Element} */
  const line = (amount, style) => {
    const y = 100 - (100 * amount) / top;
    return svg("line", { class: style, x2: 100, y1: y, y2: y });
  };
  const scale = [0, top / 2, top].flatMap((amount, index) => [
    line(amount, "grid"),
    svg("text", { x: "-8", y: 100 - 50 * index, dy: "4", "text-anchor": "end" }, compact(amount)),
  ]);

  const slot = 100 / days.length;
  const stacks = days.map(({ label, parts }, index) => {
    let y = 100;
    const bars = Object.entries(parts).map(([name, amount]) => {
      const height = (100 * amount) / top;
      y -= height;
      return svg("rect", { class: name, x: (index + 0.15) * slot, width: 0.7 * slot, y, height });
    });
    const amounts = Object.entries(parts).map(([name, n]) => `${n.toLocaleString()} ${name}`);
    return svg("g", {}, svg("title", {}, `${label}: ${amounts.join(", ")}`), ...bars);
  });

  const label = `${title}. The busiest day used ${Math.max(...totals)}.`;
  const limit = typeof cap === "number" ? [line(cap, "cap")] : [];
  const keys = Object.keys(days[0]?.parts ?? {}).map((name) => el("span", { class: name }, name));
  const capKey = limit[0] && el("span", { class: "cap" }, `daily budget, ${compact(cap ?? 0)}`);
  return el(
    "figure",
    { class: "card padded chart" },
    el("figcaption", {}, el("strong", {}, title), ...keys, capKey),
    svg("svg", { role: "img", "aria-label": label }, ...scale, ...stacks, ...limit),
    el("p", {}, el("span", {}, days[0]?.label), el("span", {}, days.at(-1)?.label)),
  );
}
