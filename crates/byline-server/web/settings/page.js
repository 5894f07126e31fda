/** @import { Role } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { holds } from "../members/roles.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { failurePage } from "../workspace/stand-ins.js";
import { settingsPath } from "./kit/parts.js";
import { GROUPS } from "./sections.js";

/**
 * @param {string} title
 * @param {string} back Where a phone goes back to.
 */
function pageHead(title, back) {
  const link = el("a", { class: "icon-button", href: back, "aria-label": "Back" }, icon("back"));
  return el("header", { class: "settings-head" }, link, el("h2", {}, title));
}

/** @type {Open} */
export async function settingsPage(workspace, lifetime, path, id) {
  const sections = Object.values(GROUPS).flat();
  const section = sections.find((section) => section.path === (path ?? "account"));
  if (!section) {
    throw new Error("there is no such page of the settings");
  }
  const element = el("div", { class: path ? "settings" : "settings at-index" });

  let visit = new AbortController();
  workspace.role.watch(async (role) => {
    visit.abort();
    visit = new AbortController();
    const view = { ...workspace, lifetime: AbortSignal.any([lifetime, visit.signal]) };
    const body = el("div", { class: "settings-body" });
    const head = pageHead(section.title, settingsPath(id ? section.path : ""));
    fill(element, menu(role, section.path), el("div", { class: "settings-pane" }, head, body));
    try {
      if (!holds(role, section.needs)) {
        throw new Error(`it needs the ${section.needs} role, which an owner can give you`);
      }
      const about = !id && el("p", { class: "about" }, section.about);
      fill(body, about, ...(await section.draw(view, id)));
    } catch (error) {
      fill(body, failurePage(error).element);
    }
  }, lifetime);
  return { title: new Live(`${section.title} · Settings`), element };
}

/**
 * @param {Role | null} role
 * @param {string} current
 */
function menu(role, current) {
  const groups = Object.entries(GROUPS).flatMap(([name, sections]) => {
    const links = sections
      .filter(({ needs }) => holds(role, needs))
      .map(({ path, title }) => {
        const here = path === current && "page";
        return el("a", { href: settingsPath(path), "aria-current": here }, title);
      });
    return links.length > 0 ? [el("h3", {}, name), ...links] : [];
  });
  return el(
    "nav",
    { class: "settings-menu", "aria-label": "Settings" },
    pageHead("Settings", paths.home),
    ...groups,
    holds(role, "owner") && el("a", { class: "to-guide", href: paths.guide }, "Set-up guide"),
  );
}
