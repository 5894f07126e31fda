/** @import { ArtifactInfo, Entry } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { LiveList } from "../api/live-list.js";
import { holds } from "../members/roles.js";
import { button, emptyState } from "../page/controls.js";
import { arrange, drawnOnce, el, fill, words } from "../page/dom.js";
import { pageHeader, sheet, tabLinks } from "../page/frame.js";
import { icon } from "../page/icon.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { pendingProposals } from "../proposals/pending.js";
import { openNewDocumentDialog } from "./create.js";

/** @type {Open} */
export async function documentsPage(workspace, lifetime, archived) {
  const { role } = workspace;
  const [documents, pending] = await Promise.all([
    followDocuments(workspace, lifetime, Boolean(archived)),
    !archived && pendingProposals(workspace, lifetime),
  ]);
  const start = () => openNewDocumentDialog(workspace);
  const create = button("button primary", start, "New document");
  const rows = el("ul", { class: "listing" });
  const none = el("div");
  const list = el("div", {}, rows, none);
  const rowOf = drawnOnce(row);

  function draw() {
    create.hidden = !holds(role.value, "member");
    arrange(rows, documents.value.map(rowOf));
    rows.hidden = documents.value.length === 0;
    fill(none, rows.hidden && (archived ? noneArchived() : noneYet(!create.hidden && start)));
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

/**
 * The current documents or the archived ones, the last to be edited first.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {boolean} archived
 */
async function followDocuments({ api, stream }, lifetime, archived) {
  /** @type {LiveList<ArtifactInfo>} */
  const documents = new LiveList({
    readAll: () => api.list("/artifacts", { archived: String(archived) }),
    async readOne(id) {
      const artifact = { ...(await api.get(`/artifacts/${id}`)), content: undefined };
      return artifact.archived === archived ? artifact : undefined;
    },
    order: (a, b) => b.updatedAt.localeCompare(a.updatedAt),
  });

  /** @param {Entry} entry */
  function apply({ payload, resourceId, ts }) {
    const id = resourceId ?? "";
    const isIt = (/** @type {ArtifactInfo} */ info) => info.id === id;
    switch (payload.type) {
      case "signal.artifact.created":
        return !archived && documents.fetch([id]);
      case "signal.artifact.edited":
        return documents.update(isIt, { version: Number(payload.version), updatedAt: ts });
      case "signal.artifact.changed":
        return documents.update(isIt, { name: String(payload.name) });
      case "signal.artifact.archived":
        return payload.archived === archived ? documents.fetch([id]) : documents.remove(isIt);
      default:
        return false;
    }
  }

  stream.entries.listen((entries) => entries.forEach(apply), lifetime);
  stream.access.listen(() => documents.refresh(), lifetime);
  await documents.refresh();
  return documents.items;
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
