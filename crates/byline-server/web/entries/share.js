/** @import { Audience, Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { explain } from "../api/problem.js";
import { exactBlock } from "../markdown/highlight.js";
import { readers } from "../members/audience.js";
import { openFormDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { field, options } from "../page/form.js";
import { navigate, paths } from "../page/router.js";
import { cameFrom, titleOf } from "../threads/direct.js";

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function mayShare({ authorId, payload }, { workspace, access }) {
  const isAnswer = payload.type === "chat" && Boolean(payload.text) && !payload.attribution;
  return isAnswer && workspace.members.get(authorId)?.kind === "bot" && access.mayPost.value;
}

/**
 * Posts a bot's answer in another thread, once the reader has been told who will read it.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export async function openShareDialog(entry, { workspace, thread, lifetime }) {
  const { api } = workspace;
  const threads = await api.list("/threads");
  if (lifetime.aborted) {
    return;
  }
  const others = threads.filter(({ id, runId }) => id !== thread.id && !runId);
  const place = el(
    "select",
    { required: true, onchange: preview },
    ...options([["", "Choose…"]]),
    ...options(others.map((other) => [other.id, titleOf(workspace, other)])),
  );
  const note = el("p", { class: "verdict warning", role: "status" });
  let told = "";

  /** Says who reads the chosen thread now, and gives that. */
  async function tell() {
    const resourceId = place.value;
    /** @type {Audience} */
    const audience = await api.get("/access/audience", { resourceId });
    if (resourceId === place.value) {
      told = JSON.stringify([resourceId, audience.everyone || audience.memberIds]);
      fill(note, "It will be read by ", ...readers(workspace, audience), ".");
    }
    return told;
  }

  function preview() {
    told = "";
    fill(note);
    return place.value && tell().catch((error) => fill(note, explain(error)));
  }

  async function share() {
    const [threadId, seen] = [place.value, told];
    if (seen !== (await tell())) {
      throw new Error("see who will read it, and then share it again");
    }
    await api.post(`/entries/${entry.id}/share`, { threadId });
    navigate(paths.thread(threadId));
  }

  const likely = cameFrom(workspace, thread.id);
  place.value = others.some(({ id }) => id === likely) ? likely : "";
  void preview();
  // Once rendered, a link's address could carry words that the sharer never saw.
  const answer = exactBlock(String(entry.payload.text));
  const hint = "Only this answer is posted, under your name and marked as the bot's words.";
  openFormDialog("Share this answer", "Share", share, answer, field("Thread", place, hint), note);
}
