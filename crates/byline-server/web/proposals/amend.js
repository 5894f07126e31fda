/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { Editor } from "../documents/editor.js";
import { el, words } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { RuleEditor } from "../rules/editor.js";
import { checkRule, confirmInstall } from "../rules/review.js";
import { accept, heldNote } from "./decision.js";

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
  const proposal = await workspace.proposals.load(id);
  const { name, kind, content, status, artifactId, baseVersion } = proposal;
  if (status !== "pending") {
    throw new Error(`this proposal was already ${status}`);
  }
  if (!proposal.mayAccept) {
    throw new Error("this proposal waits for someone else to review it");
  }

  /** @param {{content: unknown}} edit */
  async function install(edit) {
    const source = String(edit.content);
    const check = await checkRule(workspace.api, source);
    if (!(await confirmInstall(check, source))) {
      throw new Error("nothing was installed");
    }
    await accept(workspace, id, { ...edit, digest: check.digest });
  }

  const back = paths.proposal(id);
  const editor = new (kind === "rule" ? RuleEditor : Editor)(workspace, {
    name: id,
    lifetime,
    kind,
    content,
    base: artifactId && baseVersion ? { artifactId, version: baseVersion } : null,
    action: "Accept with edits",
    save: kind === "rule" ? install : (edit) => accept(workspace, id, edit),
    exit: back,
  });
  const parent = el("a", { href: back }, "Proposal");
  const header = pageHeader({ title: words(name), parent, back });
  const element = sheet([header], heldNote(workspace, proposal), editor.element);
  return { editor, page: { title: new Live(`Proposal for ${name}`), element } };
}
