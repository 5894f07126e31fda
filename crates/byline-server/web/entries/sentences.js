// What each fact says, in words that follow its author's name.

/** @import { Chat, Entry, Payload } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { nameOf } from "../members/credit.js";
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";

/** @typedef {Pick<Entry, "payload" | "resourceId">} Stated All that a sentence is made from. */

/** @type {Record<string, string>} */
const SPARKS = {
  entry: "was set off by an entry",
  schedule: "was set off by its schedule",
  webhook: "was set off by a webhook",
  manual: "ran the rule {name} by hand",
};

/** @type {Record<string, string>} What a redaction erased, by how the id that it is about begins. */
const REDACTED = {
  run: "a run's task",
  trn: "a bot's tool calls",
  rrn: "the inputs and outputs of a rule's run",
  prp: "text from a proposal",
};

/**
 * @param {Payload} payload
 * @param {string} what
 */
function verdict({ status, always }, what) {
  /** @type {Record<string, string>} */
  const verdicts = {
    approved: `approved ${what}`,
    rejected: `rejected ${what}`,
    expired: "stopped waiting for an approval, since its time ran out",
    cancelled: "stopped waiting for an approval",
  };
  const said = verdicts[String(status)] ?? "closed an approval";
  return `${said}${always ? ", and later ones like it here" : ""}[: {comment}]`;
}

/** @param {Payload} payload */
function threadChange({ description, isDefault, suggest }) {
  const changes = [
    description !== undefined &&
      (description ? "described it as {description}" : "removed its description"),
    isDefault !== undefined && `made it ${isDefault ? "a" : "no longer a"} default for newcomers`,
  ].filter(Boolean);
  return changes.length > 0
    ? `set the thread to {title}, and ${changes.join(", and ")}`
    : `set the thread[ to {title}], with suggest mode ${suggest ? "on" : "off"}`;
}

/** @param {Payload} payload */
function artifactEdit({ restoredFrom, reverts, amended }) {
  if (Array.isArray(reverts)) {
    return `undid ${reverts.length > 1 ? "versions" : "version"} {reverts} of {name}`;
  }
  return restoredFrom
    ? "restored version {restoredFrom} of {name}"
    : `edited {name}${amended ? ", by a proposal that was accepted with edits" : ""}`;
}

/**
 * Whether a turn was skipped only because the bot had its message already.
 * @param {Payload} payload
 */
export function joinedTurn({ type, reason }) {
  const joined = "the message went to the turn that it was already taking";
  return type === "signal.dispatch.skipped" && reason === joined;
}

/**
 * By kind, without `signal.`. `{field}` quotes a field of the payload, and `{@field}` names the
 * member whose id it holds. `[…]` is left out if its field is empty.
 * @type {Record<string, string | ((payload: Payload, about: string) => string)>}
 */
const SENTENCES = {
  "workspace.created": "created the workspace {slug}",
  "workspace.restored": "restored the workspace from a backup",
  "workspace.key_rotated": "replaced the key that encrypts secrets",
  "workspace.secrets_forgotten": (it) =>
    `gave up ${Number(it.count)} ${it.count === 1 ? "secret" : "secrets"} whose key was lost`,
  "member.joined": "added the member {name}[ as {role}]",
  "member.role_changed": "changed a member's role to {role}",
  "member.removed": "removed a member[, leaving what they kept to {@transferredTo}]",
  "member.suspended": "suspended a member",
  "member.reactivated": "reactivated a member",
  "member.profile_changed": "changed a display name or a picture",
  "group.changed": "set who is in the group {name}",
  "group.removed": "removed a group",
  "member.password_changed": (it) =>
    it.byOperator ? "reset a password" : "changed their password",
  "member.identity_changed": (it) => `${it.linked ? "linked" : "unlinked"} a sign-on identity`,
  "forwarding.changed": (it) =>
    it.origin ? "forwarded their inbox to {origin}" : "stopped forwarding",
  "forwarding.private_words_set": (it) =>
    `${it.forwarded ? "began" : "stopped"} forwarding the words of private things`,
  "forwarding.device_changed": (it) => `${it.added ? "began" : "stopped"} pushing to a device`,
  "forwarding.hosts_set": "set the hosts that inboxes may be forwarded to",
  "bot.transferred": "made {@keeperId} the keeper of a bot",
  "bot.changed": "changed a bot's settings",
  "invite.created": (it) =>
    Number(it.uses) > 1
      ? "made an invite for {uses} people, as {role}"
      : "made an invite for one {role}",
  "invite.revoked": "revoked an invite",
  "session.started": "signed in",
  "session.ended": "signed out",
  "key.created": "made the key {name} for {@holderId}",
  "key.revoked": "revoked a key",
  "thread.created": "started the thread {title}",
  "thread.changed": threadChange,
  "thread.archived": (it) => `${it.archived ? "archived" : "unarchived"} the channel`,
  "thread.side_started": "started a side thread",
  "message.edited": "edited a message to say {text}",
  "reaction.added": "reacted with {emoji}",
  "reaction.removed": "took back the reaction {emoji}",
  "thread.resolved": "resolved the thread",
  "thread.reopened": "reopened the thread",
  "thread.child_started": "started the run {title}",
  "thread.child_finished": "reports that a run ended as {status}",
  "thread.status_changed": "gave the status {status}",
  "thread.coding_session_started": "started a coding session",
  "thread.pi_heartbeat": "reports that a run is alive",
  "thread.pi_failed": "reports a failure[: {message}]",
  "attachment.added": "attached a file",
  "run.cancelled": "ended the run: {reason}",
  "run.timed_out": (it) => `ended the run after ${Number(it.silentSeconds)} seconds of silence`,
  "run.patched":
    "saved the run's patch[, and pushed it to {branch}][, with the pull request {pullRequest}]",
  "environment.saved": "saved the environment {name}",
  "environment.removed": "removed the environment {name}",
  "access.granted": "gave {@principalId} access as {level}",
  "access.revoked": "took access away from {@principalId}",
  "access.suspended":
    "changed the rule {@principalId}, or where it sends. It has no access here until it is renewed",
  "access.taken_over": "took over this private thread, as an owner",
  "access.group_taken_over":
    "took over the group {@principalId}, which has access here, as an owner",
  "guardrail.added": "added the guardrail {name}",
  "guardrail.removed": "removed the guardrail {name}",
  "entry.redacted": (it, about) =>
    it.deleted
      ? "deleted a message"
      : `redacted ${REDACTED[about.slice(0, 3)] ?? "an entry"}[: {reason}]`,
  "turn.queued": "queued a turn of {@botId}[: {reason}]",
  "dispatch.started": "gave {@botId} a turn",
  "dispatch.completed": "reports that {@botId} answered",
  "dispatch.skipped": (it) =>
    joinedTurn(it)
      ? "passed the message to {@botId}, who was already at work"
      : "reports that {@botId} did not answer",
  "dispatch.failed": "reports that {@botId} could not answer",
  "dispatch.stopped": "reports that {@botId} was stopped",
  "model.saved": "saved the model {name}",
  "model.tested": (it) => `tested the model {name}, which ${it.ok ? "answered" : "failed"}`,
  "model.removed": "removed the model {name}",
  "secret.saved": "saved the secret {name}",
  "secret.removed": "removed the secret {name}",
  "secret.approved": "let the environment {environment} use the secret {name}",
  "budget.saved": "set a budget",
  "budget.removed": "removed a budget",
  "rule.installed": "installed version {version} of the rule {name}",
  "rule.changed": (it) => `changed the rule {name}, which is ${it.paused ? "paused" : "on"}`,
  "rule.secret_set": "replaced the webhook secret of the rule {name}",
  "rule.fired": (it) => SPARKS[String(it.trigger)] ?? "set off the rule {name}",
  "rule.resumed_run": (it) => `${it.skipped ? "skipped" : "retried"} a step of the rule {name}`,
  "rule.finished": "ended a run of the rule {name} as {status}",
  "rule.http_sent": "sent a request to {destination}",
  "rule.tool_called": "called the tool {tool}",
  "rule.bound": "bound the names in the rule {name} to what they stand for",
  "approval.requested": "asked for approval: {text}",
  "approval.amended": "edited what is to be approved[: {texts}]",
  "approval.given": (it) =>
    `approved, which makes ${Number(it.count)} of ${Number(it.quorum)} approvals[: {comment}]`,
  "approval.closed": (it) => verdict(it, "a step"),
  "call.waiting": "waits for approval to call {tool}",
  "call.closed": (it) => verdict(it, "a call"),
  "call.always_ended": "made calls of {tool} wait for approval again",
  "call.unknown":
    "reports that a call of {tool} got no answer. " +
    "It may have been carried out, and was not repeated",
  "call.needs_account": "did not call {tool}, since the asker has no {connector} account connected",
  "connector.saved": (it) =>
    Object.keys(it.policies ?? {}).length > 0
      ? "set tools of the connector {name} to {policies}"
      : "saved the connector {name}, at {origin}",
  "connector.tools_changed":
    "found that the connector {name} has other tools" +
    "[. New: {added}][. Changed: {changed}][. Gone: {removed}]",
  "connector.removed": "removed the connector {name}",
  "connector.account_changed": (it) =>
    `${it.connected ? "connected" : "disconnected"} the account of {@personId} at {name}`,
  "destination.saved": "pointed the destination {name} at {origin}",
  "destination.removed": "removed the destination {name}",
  "kind.defined": "defined the kind {name}",
  "kind.removed": "removed the kind {name}",
  "artifact.created": "created {name}",
  "artifact.edited": artifactEdit,
  "artifact.changed": "changed the name or the reviewers of {name}",
  "artifact.redacted": "redacted text from {name}[: {reason}]",
  "artifact.archived": (it) => `${it.archived ? "archived" : "unarchived"} a document`,
  "proposal.opened": "proposed a change to {name}",
  "proposal.released": "released a held proposal for {name}",
  "proposal.closed": (it) =>
    it.authorRemoved
      ? "removed the author of a pending proposal for {name}, which ended it"
      : `${it.status === "withdrawn" ? "withdrew" : it.status} a proposal for {name}`,
  "work.set_aside": "could not act on something, and set it aside. The server's log has the cause",
  "feedback.withdrawn": "took back their feedback",
  "feedback.given": (it) =>
    `found something ${it.rating === "up" ? "" : "not "}helpful[: {comment}]`,
};

/**
 * The members whom a fact names, which must be known before it is drawn.
 * @param {Stated} entry
 */
export function namedIn(entry) {
  const { payload } = entry;
  const ids = [...template(entry).matchAll(/\{@(\w+)\}/g)].map(([, field = ""]) => payload[field]);
  ids.push(/** @type {Partial<Chat>} */ (payload).shared?.botId);
  return ids.flatMap((id) => (id ? { authorId: String(id) } : []));
}

/**
 * @param {Workspace} workspace
 * @param {Stated} entry
 * @returns {Child[]}
 */
export function sentence(workspace, entry) {
  const { payload } = entry;
  const text = template(entry).replace(/\[(.*?\{@?(\w+)\}.*?)\]/g, (_, clause, field) => {
    return String(payload[field] ?? "") ? clause : "";
  });
  return text.split(/\{(@?\w+)\}/).map((part, index) => {
    if (index % 2 === 0) {
      return part;
    }
    if (part.startsWith("@")) {
      return nameOf(workspace, String(payload[part.slice(1)]));
    }
    const href = part === "name" && pageOf(entry);
    return href ? el("a", { href }, quoted(payload.name)) : quoted(payload[part]);
  });
}

/** @param {Stated} entry */
function template({ payload, resourceId }) {
  const kind = payload.type.replace(/^signal\./, "");
  const known = Object.hasOwn(SENTENCES, kind) ? SENTENCES[kind] : undefined;
  return (
    (typeof known === "function" ? known(payload, resourceId ?? "") : known) ?? "recorded {type}"
  );
}

/**
 * The page of the thing that a fact is about.
 * @param {Stated} entry
 */
export function pageOf({ payload: { type, artifactId, proposalId, version }, resourceId }) {
  if (type === "signal.artifact.redacted") {
    return paths.document(`${resourceId}`, "/history");
  }
  if (type.startsWith("signal.artifact.") && artifactId) {
    return paths.document(String(artifactId), version ? `/history/${version}` : "");
  }
  if (type.startsWith("signal.proposal.")) {
    return paths.proposal(String(proposalId));
  }
  return (
    /^signal\.rule\.(fired|finished|resumed_run)$/.test(type) && paths.ruleRun(`${resourceId}`)
  );
}

/** @param {unknown} value */
function quoted(value) {
  const text = inWords(value);
  return Object.assign(words(text, "quoted"), { title: text });
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function inWords(value) {
  if (Array.isArray(value)) {
    return value.map(inWords).join(", ");
  }
  if (value?.constructor === Object) {
    return inWords(Object.entries(value).map(([name, part]) => `${name}: ${inWords(part)}`));
  }
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}
