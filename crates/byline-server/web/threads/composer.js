/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { filePicker } from "../attachments/picker.js";
import { trayOf } from "../attachments/tray.js";
import { replyLine } from "../entries/reply.js";
import { proseFollower } from "../markdown/prose.js";
import { holds } from "../members/roles.js";
import { mayEdit } from "../messages/editing.js";
import { button, iconButton } from "../page/controls.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { TO_AGENT_KEYS, followAgent } from "../runs/to-agent.js";
import { mentionCompletion } from "./completion.js";
import { askPrivately, loneBot, mayAskPrivately, messageDraft, originNote } from "./direct.js";
import { onWritingKeys } from "./keys.js";
import { threadLink } from "./link.js";
import { unreachedWarning } from "./unreached.js";

/**
 * The box to write in or, for someone who may not post, the reason why there is none.
 * @param {ThreadView} view
 * @param {() => void} onSend
 */
export function composer(view, onSend) {
  const { workspace, access, lifetime } = view;
  const element = el("div");
  const box = writingBox(view, onSend);

  function draw() {
    const remedy = holds(workspace.role.value, "member")
      ? "To post, ask one of its editors to make you an editor."
      : "To post, ask an admin to make you a member.";
    const reason = workspace.threads.get(access.root.id)?.archived
      ? "This channel is archived. Whoever manages it can bring it back."
      : `You can only read this thread. ${remedy}`;
    const notice = el("p", { class: "read-only" }, reason);
    fill(element, access.mayPost.value ? box : notice);
  }

  workspace.role.onChange(() => access.mayPost.value || draw(), lifetime);
  workspace.threads.watch(() => access.mayPost.value || draw(), lifetime);
  access.mayPost.watch(draw, lifetime);
  return element;
}

/**
 * @param {ThreadView} view
 * @param {() => void} onSend
 */
function writingBox(view, onSend) {
  const { workspace, thread, lifetime } = view;
  const { me, marks, outbox, presence } = workspace;
  const draft = messageDraft(workspace, thread.id);
  const text = el("textarea", {
    rows: "1",
    dir: "auto",
    placeholder: loneBot(workspace, thread) ? "Ask anything" : "Write, or @ someone",
    "aria-label": "Message",
    oninput: typed,
  });
  text.value = draft.value?.text ?? "";
  const completion = mentionCompletion(workspace, text);
  const replying = el("div", { class: "replying" });
  const tray = trayOf(me.id, thread.id);
  const picker = filePicker(view, tray, text);
  const coming = el("div", { class: "replying" });
  let replyTo = draft.value?.replyTo ?? "";
  let origin = draft.value?.origin ?? null;

  const unreached = unreachedWarning(view);
  const preview = el("div", { class: "box preview", role: "group", "aria-label": "Preview" });
  const showPreview = proseFollower(workspace, preview);
  const previewing = iconButton("eye", "Preview", () => {
    previewing.ariaPressed = String(previewing.ariaPressed !== "true");
    drawPreview();
    text.focus();
  });
  previewing.ariaPressed = "false";

  function drawPreview() {
    void showPreview(previewing.ariaPressed === "true" ? text.value : "");
  }

  function typed() {
    keep();
    drawPreview();
    unreached.follow(text.value);
    if (text.value) {
      presence.sayTyping(thread.id);
    }
  }

  function keep() {
    if (text.value || replyTo || origin) {
      draft.save({ text: text.value, replyTo, origin });
    } else {
      draft.discard();
    }
  }

  function drawContext() {
    const cancel = iconButton("close", "Cancel the reply", () => setReply(""));
    fill(replying, replyTo && replyLine(view, replyTo), replyTo && cancel);
    const from =
      origin && el("p", { class: "reply-line" }, "From", threadLink(view, origin.threadId));
    fill(coming, from, origin && iconButton("close", "Leave out the link", dropOrigin));
  }

  /** @param {string} id Empty for a message that replies to none. */
  function setReply(id) {
    replyTo = id;
    keep();
    drawContext();
    text.focus();
  }

  function dropOrigin() {
    origin = null;
    keep();
    drawContext();
  }

  function empty() {
    [text.value, replyTo, origin] = ["", "", null];
    drawContext();
    drawPreview();
  }

  const moveDraft = () => askPrivately(view, text.value, undefined, () => draft.finish());
  const privately = button("privately", moveDraft, icon("lock"), "Ask privately");
  workspace.members.watch(() => (privately.hidden = !mayAskPrivately(view)), lifetime);

  drawContext();
  draft.follow(empty, lifetime);
  view.reply.listen(setReply, lifetime);
  view.returned.listen((returned) => {
    text.value = [returned, text.value].filter(Boolean).join("\n");
    keep();
    text.focus();
  }, lifetime);
  view.editing.listen((id) => id || text.focus(), lifetime);

  /** @param {true} [toAgent] */
  async function send(toAgent) {
    text.focus();
    const hasFiles = tray.chosen.length > 0;
    // An agent is given only the text.
    if ((toAgent || !hasFiles) && !text.value.trim()) {
      return;
    }
    const files = hasFiles ? await tray.take() : [];
    if (!files) {
      return;
    }
    const link = origin ? `\n\n${originNote(origin)}` : "";
    const message = { text: text.value.trimEnd() + link, replyTo: replyTo || undefined, toAgent };
    outbox.send(thread.id, message, files);
    unreached.noteSent(message.text);
    draft.finish();
    empty();
    onSend();
    // Whoever writes in a thread wants to see what comes of it.
    if (!marks.of(thread.id).joined && !marks.areForbidden && !thread.runId) {
      marks.change(thread.id, { joined: true }).catch(ignoreProblem);
    }
  }

  function editLatest() {
    const isSending = outbox.unsent.value.some((it) => it.threadId === thread.id && !it.problem);
    const latest =
      !text.value && !isSending && view.stretch.all().findLast((entry) => mayEdit(entry, view));
    return latest ? view.editing.send(latest.id) : false;
  }

  const hasAgent = followAgent(view);
  const toAgent = button(
    "button send-to-agent",
    () => void send(true),
    icon("run"),
    "Send to agent",
  );
  toAgent.title = `Send to agent (${TO_AGENT_KEYS})`;
  toAgent.setAttribute("aria-keyshortcuts", "Alt+Enter");
  const ways = el(
    "p",
    { class: "hint" },
    "Send is for people. Send to agent steers your run while it works, or starts another.",
  );
  const keys = el("span", { class: "keys" });
  const { placeholder } = text;
  hasAgent.watch((has) => {
    toAgent.hidden = ways.hidden = !has;
    text.placeholder = has ? "Write to people, or to the agent" : placeholder;
    keys.textContent = has
      ? `Enter sends, ${TO_AGENT_KEYS} sends to the agent, Shift+Enter adds a line`
      : "Markdown works. Enter sends, Shift+Enter adds a line";
  }, lifetime);

  onWritingKeys(text, completion, {
    Enter: () => send(),
    "Alt+Enter": () => hasAgent.value && send(true),
    Escape: () => setReply(""),
    ArrowUp: editLatest,
  });

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    void send();
  }

  const submit = el("button", { class: "icon-button primary", "aria-label": "Send" }, icon("send"));
  return el(
    "form",
    { class: "composer", onsubmit },
    completion.element,
    unreached.element,
    preview,
    coming,
    replying,
    picker.element,
    el("div", { class: "composer-box" }, text, previewing, picker.choose, toAgent, submit),
    ways,
    el(
      "p",
      { class: "hint" },
      el("span", { class: "clipped" }, "Writing as ", words(me.name, "name")),
      keys,
      privately,
    ),
  );
}
