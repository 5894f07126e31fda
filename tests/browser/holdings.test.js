// What ends with a member, a role or a key is listed first, and is not listed once it has ended.

import assert from "node:assert/strict";
import { outsideBot } from "./stage/agents.js";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { writeDocument } from "./stage/documents.js";
import { install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";
import { confirm, dialogOf, enter, save, visit } from "./stage/settings.js";

/** The open dialog's list, as names by their heading, once it has this heading. */
async function listed(person, heading) {
  await dialogOf(person).getByText(heading).waitFor();
  return dialogOf(person)
    .locator("dl")
    .evaluate((list) => {
      const groups = [];
      for (const { localName, textContent } of list.children) {
        if (localName === "dt") {
          groups.push([textContent, []]);
        } else {
          groups.at(-1)[1].push(textContent);
        }
      }
      return Object.fromEntries(groups.map(([term, names]) => [term, names.sort()]));
    });
}

/** grace is an admin on whom much rests, some of it hidden from the owner. */
async function entangle(stage) {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace", "admin");
  const vera = await stage.signedIn("vera");
  const share = ({ id: resourceId }, { id: principalId }, level) => {
    return grace.call("POST", "/grants", { resourceId, principalId, level });
  };
  const hide = (title) => grace.call("POST", "/threads", { title, private: true });
  await share(await hide(markup("thread")), ada, "viewer");
  await share(await hide("Not for ada"), vera, "viewer");
  const alone = await hide("For nobody");
  const pay = await writeDocument(grace, "Pay", "Nine million.", { private: true });
  await share(pay, ada, "editor");
  const plan = await writeDocument(grace, "Plan", "Ship.");
  for (const { id } of [pay, plan]) {
    await grace.call("PATCH", `/artifacts/${id}`, { reviewerIds: [grace.id] });
  }
  await grace.call("POST", "/invites", { role: "viewer" });

  const thread = await ada.startThread("Launch");
  const ask = 'do = "approval"\napprovers = ["grace"]\ntext = "Ship it?"';
  await install(grace, manualRule("gate", "", ask));
  await ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await ada.sees("Waits for grace");
  const duties = {
    "Invites that end": ["For one viewer"],
    "Private things of which ada becomes the editor": [markup("thread")],
    "Private things of which the longest-standing reader becomes the editor": [
      "1 that you cannot see",
    ],
    "Private things left with no editor, until an owner takes them over": [alone.id],
    "Approvals that admins decide instead": ["Ship it?"],
    "Rules whose failures go to every admin instead": ["gate"],
    "Rules that need another approver's name": ["gate"],
  };
  return { ada, grace, thread, duties };
}

scene("a removal lists all that it does, for the chosen heir", async (stage) => {
  const { ada, grace, thread, duties } = await entangle(stage);
  await outsideBot(grace, "scribe");
  await grace.call("POST", "/secrets", { name: "TOKEN", value: "a-token-of-her-own" });
  await grace.call("POST", "/proposals", { kind: "doc", name: "Idea", content: "Try." });
  await grace.call("POST", "/runs", { kind: "local", parentThreadId: thread.id, title: "Build" });
  const always = {
    ...duties,
    "Keys that stop working": ["tests, held by grace", "tests, held by scribe"],
    "Runs that stop": ["Build"],
    "Personal secrets that are erased": ["1"],
    "Proposals that are withdrawn": ["Idea"],
    "Private things that close to them": ["2 that you cannot see", markup("thread"), "Pay"],
  };
  await visit(ada, "members");
  await ada.button("Remove: grace").click();
  assert.deepEqual(await listed(ada, "Bots that are removed"), {
    ...always,
    "Bots that are removed": ["scribe"],
    "Documents that they stop reviewing": ["Pay", "Plan"],
    "Documents that admins review instead": ["Pay", "Plan"],
  });
  await assertShownAsText(ada, "thread");
  await assertSound(ada);

  await enter(ada, { "Hand bots and reviews to": "vera" });
  assert.deepEqual(await listed(ada, "Bots that vera keeps instead"), {
    ...always,
    "Bots that vera keeps instead": ["scribe"],
    "Documents that vera reviews instead": ["Plan"],
    "Documents that vera cannot edit, and so does not review": ["Pay"],
    "Documents that admins review instead": ["Pay"],
  });
  await save(ada);
  await assert.rejects(grace.call("GET", "/me"), /401/);
});

scene("a demotion lists what the chosen role loses", async (stage) => {
  const { ada, grace, duties } = await entangle(stage);
  await visit(ada, "members");
  await ada.button("Change role: grace").click();
  await ada.sees("Nothing else ends or changes hands");
  await enter(ada, { Role: "member" });
  assert.deepEqual(Object.keys(await listed(ada, "Invites that end")), [
    "Invites that end",
    "Rules whose failures go to every admin instead",
  ]);
  await enter(ada, { Role: "viewer" });
  assert.deepEqual(await listed(ada, "Approvals that admins decide instead"), {
    ...duties,
    "Documents that they stop reviewing": ["Pay", "Plan"],
    "Documents that admins review instead": ["Pay", "Plan"],
  });
  await save(ada);
  assert.equal((await grace.call("GET", "/me")).role, "viewer");
});

scene("revoking a key lists what dies with it, also what is new since", async (stage) => {
  const { server } = stage;
  const ada = await stage.signedIn("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const run = { kind: "local", parentThreadId: thread.id, title: "Build" };
  const bot = await outsideBot(ada, "scribe");
  await server.call(bot.key, "POST", "/runs", run);
  await visit(ada, `bots/${bot.id}`);
  await ada.button("Revoke: tests").click();
  assert.deepEqual(await listed(ada, "Runs that stop"), { "Runs that stop": ["Build"] });

  const { key } = await ada.call("POST", "/keys", { name: "deploy" });
  await visit(ada, "keys");
  await ada.button("Revoke: tests").click();
  await ada.sees("deploy, held by ada");
  await server.call(key, "POST", "/invites", { role: "member" });
  await confirm(ada);
  await ada.sees("Nothing is done yet, because the list above has changed");
  assert.deepEqual(await listed(ada, "Invites that end"), {
    "Keys that stop working": ["deploy, held by ada", "tests, held by scribe"],
    "Runs that stop": ["Build"],
    "Invites that end": ["For one member"],
  });
  assert.equal((await server.call(key, "GET", "/me")).name, "ada");
  await save(ada);
  await assert.rejects(server.call(key, "GET", "/me"), /401/);
});

scene("an open page drops an invite that dies or expires", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace", "admin");
  await grace.call("POST", "/invites", { role: "viewer" });
  await visit(ada, "invites");
  await ada.row("From grace").waitFor();
  await ada.call("PATCH", `/members/${grace.id}`, { role: "member" });
  await ada.sees("No open invites");

  const expiresAt = new Date(Date.now() + 5000).toISOString();
  await ada.call("POST", "/invites", { role: "member", expiresAt });
  await ada.row("From ada").waitFor();
  await ada.sees("No open invites");
});
