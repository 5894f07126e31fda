/** @import { ArtifactInfo } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { follow } from "../api/follow.js";
import { holds } from "../members/roles.js";
import { button, emptyState } from "../page/controls.js";
import { el, fill, words } from "../page/dom.js";
import { pageHeader, sheet, tabLinks } from "../page/frame.js";
import { icon } from "../page/icon.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { pendingProposals } from "../proposals/pending.js";
import { openNewDocumentDialog } from "./create.js";

/** @type {Open} */
export async function documentsPage(workspace, lifetime, archived) {
  const { api, stream, role } = workspace;
  const [documents, pending] = await Promise.all([
    follow(
      stream,
      lifetime,
      ({ payload }) => /^signal\.(artifact|access)\./.test(payload.type),
      () => api.list("/artifacts", { archived: String(Boolean(archived)) }),
    ),
    !archived && pendingProposals(workspace, lifetime),
  ]);
  const start = () => openNewDocumentDialog(workspace);
  const create = button("button primary", start, "New document");
  const list = el("div");

  function draw() {
    create.hidden = !holds(role.value, "member");
    /** @type {ArtifactInfo[]} */
    const all = documents.value.toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt));
    const rows = all.length > 0 && el("ul", { class: "listing" }, ...all.map(row));
    fill(list, rows || (archived ? noneArchived() : noneYet(!create.hidden && start)));
  }

  role.onChange(draw, lifetime);
  documents.watch(draw, lifetime);
  const archive = `${paths.documents}/archived`;
  const tabs = tabLinks(
    "Documents",
    [
      [paths.documents, "Current"],
      [archive, "Archived"],
    ],
    archived ? archive : paths.documents,
  );
  const bars = [pageHeader({ title: "Documents" }, create), tabs];
  return { title: new Live("Documents"), element: sheet(bars, pending, list) };
}

/** @param {false | (() => void)} start */
function noneYet(start) {
  const purpose = "People and bots keep notes and data here, and every line has its author.";
  const next = start ? "Write the first one." : "Ask a member to write one.";
  const action = start && button("button", start, "Write a document");
  return emptyState("No documents yet", `${purpose} ${next}`, action);
}

function noneArchived() {
  return emptyState("Nothing is archived", "To put a document away, open it and choose Archive.");
}

/** @param {ArtifactInfo} info */
function row({ id, name, kind, version, updatedAt, private: isPrivate }) {
  const link = el(
    "a",
    { href: paths.document(id) },
    icon(isPrivate ? "lock" : "document"),
    el(
      "span",
      { class: "listing-title" },
      words(name, "clipped"),
      kind !== "doc" && el("span", { class: "badge" }, kind),
      isPrivate && el("span", { class: "unseen" }, "(private)"),
    ),
    el("span", { class: "hint" }, `v${version} · `, moment(updatedAt)),
  );
  return el("li", {}, link);
}
