/** @import { Edit, Task } from "../documents/editor.js" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { changesView, diffView } from "../diff/view.js";
import { Editor } from "../documents/editor.js";
import { el, words } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { RuleEditor } from "../rules/editor.js";
import { checkRule, confirmInstall } from "../rules/review.js";
import { baseOf } from "../rules/versions.js";
import { heldNote } from "./decision.js";

/** @type {Open} */
export async function amendPage(workspace, lifetime, id) {
  return (await openAmendment(workspace, lifetime, id)).page;
}

/**
 * Where accepting leads when the proposal clashes with a later edit.
 * @type {Open}
 */
export async function resolvePage(workspace, lifetime, id) {
  const { page, editor } = await openAmendment(workspace, lifetime, id);
  await editor.resolveConflict();
  return page;
}

/**
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {string} id
 */
async function openAmendment(workspace, lifetime, id) {
  const { api, proposals } = workspace;
  const proposal = await proposals.load(id);
  const { name, kind, content, status, artifactId, installs } = proposal;
  if (status !== "pending") {
    throw new Error(`this proposal was already ${status}`);
  }
  if (!proposal.mayAccept) {
    throw new Error("this proposal waits for someone else to review it");
  }

  const back = paths.proposal(id);
  // A proposal that would rename its rule is under no name that the editor could hold it to.
  const isRenaming = Boolean(installs?.ruleVersion) && !proposal.rule?.replaces;
  const rule = proposal.rule?.name && !isRenaming ? { name: proposal.rule.name } : undefined;

  /** @param {Edit & {digest?: string}} edit */
  function accept({ baseVersion, ...edit }) {
    // With a base of its own, even a text that was left as proposed counts as amended.
    const rebased = baseVersion === proposal.baseVersion ? undefined : baseVersion;
    return api.post(`/proposals/${id}/accept`, { ...edit, baseVersion: rebased });
  }

  /** @param {Edit} edit */
  async function install({ ruleVersion = 0, ...edit }) {
    const source = String(edit.content);
    const check = await checkRule(api, source);
    const edited = rule ?? (check.name && check.replaces ? { name: check.name } : undefined);
    const base = await baseOf(api, check, edited, ruleVersion);
    const changes = base.source === undefined ? undefined : changesView(base.source, source);
    if (!(await confirmInstall(check, source, changes))) {
      throw new Error("nothing was installed");
    }
    await accept({ ...edit, ruleVersion, digest: check.digest });
  }

  /** @type {Task} */
  const task = {
    name: id,
    lifetime,
    kind,
    content: installs?.source ?? content,
    base: { baseVersion: proposal.baseVersion ?? undefined, ruleVersion: installs?.ruleVersion },
    artifactId,
    async reread() {
      const now = await proposals.load(id);
      const isSameBase = now.installs?.ruleVersion === installs?.ruleVersion;
      return isSameBase ? (now.installs?.source ?? now.content) : undefined;
    },
    action: "Accept with edits",
    save: kind === "rule" ? install : accept,
    exit: back,
  };
  const editor =
    kind === "rule" ? new RuleEditor(workspace, task, rule) : new Editor(workspace, task);
  if (installs?.clashes && editor instanceof RuleEditor) {
    const advice = "This text undoes an admin's later change. Put back what should stay.";
    const warning = el("p", { class: "verdict warning" }, advice);
    editor.remind(el("div", { class: "stacked" }, warning, diffView(installs.diff)));
  }
  const parent = el("a", { href: back }, "Proposal");
  const header = pageHeader({ title: words(name), parent, back });
  const element = sheet([header], heldNote(workspace, proposal), editor.element);
  return { editor, page: { title: new Live(`Proposal for ${name}`), element } };
}
