/** @import { IconName } from "../page/icon.js" */
/** @import { Workspace } from "./workspace.js" */
import { avatar } from "../members/avatar.js";
import { openInviteDialog } from "../members/invite.js";
import { holds } from "../members/roles.js";
import { button, countBadge, iconButton } from "../page/controls.js";
import { openDialog } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths, place, slug } from "../page/router.js";
import { THEMES, chooseTheme, currentTheme } from "../page/theme.js";
import { PALETTE_KEYS } from "../search/palette.js";
import { signOut } from "../session/sign-out.js";
import { threadList } from "../threads/list.js";

/**
 * @param {Workspace} workspace
 * @param {() => void} onSignedOut
 */
export function sidebar(workspace, onSignedOut) {
  const { api, me } = workspace;
  const logo = el("img", { src: "/assets/favicon.svg", alt: "", width: "22", height: "22" });
  const invite = button("row", () => openInviteDialog(workspace), icon("invite"), "Invite people");
  const settings = section("settings", "Settings", paths.settings, /^\/settings/, api.lifetime);
  const roleName = el("span", { class: "hint" });
  const rules = section("rule", "Rules", paths.rules, /^\/rule/, api.lifetime);

  workspace.role.watch((role) => {
    rules.hidden = !holds(role, "member");
    invite.hidden = !holds(role, "admin");
    roleName.textContent = role;
  }, api.lifetime);

  const search = section("search", "Search", paths.search(""), /^\/search/, api.lifetime);
  search.append(el("kbd", { "aria-hidden": "true", title: "Command palette" }, PALETTE_KEYS));

  const face = el("a", { href: `${paths.settings}/account`, "aria-label": "My profile" });
  workspace.members.watch(
    () => fill(face, avatar(workspace.members.get(me.id) ?? me)),
    api.lifetime,
  );
  const account = el(
    "div",
    { class: "account" },
    face,
    el("div", { class: "account-name" }, words(me.name, "clipped"), roleName),
    themeButton(),
    iconButton("signOut", "Sign out", () => signOut(workspace, onSignedOut)),
  );
  return el(
    "nav",
    { class: "sidebar", "aria-label": "Workspace" },
    el("h1", {}, el("a", { href: paths.home }, logo, words(slug, "clipped"))),
    search,
    inboxLink(workspace),
    section("activity", "Activity", paths.activity, /^\/activity/, api.lifetime),
    section("document", "Documents", paths.documents, /^\/(documents|proposals)/, api.lifetime),
    rules,
    threadList(workspace),
    el("div", { class: "sidebar-foot" }, settings, invite),
    account,
  );
}

/**
 * A link to a part of the app, marked while the reader is anywhere in it.
 * @param {IconName} mark
 * @param {string} label
 * @param {string} href
 * @param {RegExp} within
 * @param {AbortSignal} lifetime
 */
function section(mark, label, href, within, lifetime) {
  const link = el("a", { class: "row", href }, icon(mark), label);
  place.watch((path) => (link.ariaCurrent = within.test(path) ? "page" : null), lifetime);
  return link;
}

/** @param {Workspace} workspace */
function inboxLink({ api, inbox }) {
  const link = section("inbox", "Inbox", paths.inbox, /^\/inbox/, api.lifetime);
  const count = link.appendChild(el("span", { class: "row-end" }));
  function draw() {
    const { length } = inbox.items.value;
    fill(count, length > 0 && countBadge(length, "waiting", "urgent", inbox.hasMore.value));
  }
  inbox.onChange(draw, api.lifetime);
  draw();
  return link;
}

function themeButton() {
  return iconButton("theme", "Theme", () => {
    const radios = THEMES.map((theme) => {
      const checked = theme === currentTheme();
      const onchange = () => chooseTheme(theme);
      const radio = el("input", { type: "radio", name: "theme", checked, onchange });
      return el("label", {}, radio, theme);
    });
    openDialog("Theme", el("div", { class: "themes" }, ...radios));
  });
}
