// "Who may" agrees with the audit view, and the audit view explains each refusal.

import assert from "node:assert/strict";
import { outsideBot } from "./stage/agents.js";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { install, manualRule } from "./stage/rules.js";
import { chat, scene } from "./stage/scene.js";
import { dialogOf, enter, visit } from "./stage/settings.js";

/** Asks a question, and gives the answer's text. */
async function ask(person, question) {
  await enter(person, question);
  await person.button("Explain").click();
  const answer = await person.page.locator(".setting-panel .card").textContent();
  // A button rests for a moment after its work.
  await person.page.getByRole("button", { name: "Explain", disabled: false }).waitFor();
  return answer;
}

/** Opens a refusal's explanation, and gives its texts by their terms. */
async function explanation(person, row) {
  await person.row(row).getByRole("button", { name: "Explain" }).click();
  await dialogOf(person).waitFor();
  const texts = (tag) => dialogOf(person).locator(tag).allTextContents();
  const [terms, details] = [await texts("dt"), await texts("dd")];
  await assertSound(person);
  await person.button("Close").click();
  return Object.fromEntries(terms.map((term, index) => [term, details[index]]));
}

scene("another member's removal needs that member, and is refused in both views", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const vera = await stage.signedIn("vera");
  ada.expectFailedRequests(400);
  await assert.rejects(grace.call("DELETE", `/members/${vera.id}`), /403/);
  await visit(ada, "explain");
  assert.match(await ask(ada, { Action: "remove_member" }), /^Byline cannot tell without a member/);
  assert.match(await ask(ada, { Who: "grace" }), /^Byline cannot tell without a member/);
  assert.match(await ask(ada, { On: "Member: vera" }), /gracerefused/);
  assert.match(await ask(ada, { On: "Member: grace" }), /graceallowed/);
  assert.match(await ask(ada, { Action: "withdraw_proposal" }), /cannot tell without a proposal/);
  assert.match(await ask(ada, { Action: "respond_to_call" }), /cannot tell without a call/);

  // She would be allowed now, and the refusal is still told as it was.
  await ada.call("PATCH", `/members/${grace.id}`, { role: "admin" });
  await visit(ada, "audit");
  const { Why, Policy, Who, With, On } = await explanation(ada, "Remove member");
  assert.deepEqual([Policy, Who, With, On], ["default_deny", "grace", "A key", "vera"]);
  assert.match(Why, /^It needs .*admin/);
});

scene("a read-only key is an exception to allowed, and its refusal says so", async (stage) => {
  const ada = await stage.signedIn("ada");
  const thread = await ada.call("POST", "/threads", { title: markup("title") });
  const readOnly = { name: markup("key"), scope: { readOnly: true } };
  const { id, key } = await ada.call("POST", "/keys", readOnly);
  const post = stage.server.call(key, "POST", `/threads/${thread.id}/entries`, chat("Hello"));
  await assert.rejects(post, /403/);
  await visit(ada, "explain");
  const answer = await ask(ada, { Action: "post_message", On: thread.id });
  assert.match(answer, /allowedwith exceptions.*Not with the key .*: this key is read-only/);
  await assertShownAsText(ada, "key");
  await assertSound(ada);
  await enter(ada, { Action: "open" });
  assert.equal(await ada.row("allowed").count(), 0);

  await visit(ada, "audit");
  const told = await explanation(ada, "read_only_key");
  assert.deepEqual(
    [told.Why, told.With, told["Its ID"], told.On],
    ["This key is read-only.", "A key", id, `Thread: ${markup("title")}`],
  );

  // This is how the server gives a refusal that 0.1.0 stored.
  await ada.page.route(/\/api\/.*\/audit\?/, async (route) => {
    const page = await (await route.fetch()).json();
    const items = page.items.map((item) => ({ ...item, reason: null }));
    return route.fulfill({ json: { ...page, items } });
  });
  await ada.page.reload();
  const { Why, Policy } = await explanation(ada, "read_only_key");
  assert.deepEqual([Why, Policy], ["Only the policy was recorded.", "read_only_key"]);
});

scene("a rule may send only to the destinations in its allowlist", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  for (const name of ["pager", "billing"]) {
    await ada.call("POST", "/destinations", { name, url: ada.server.url });
  }
  const step = 'do = "http"\ndestination = "{{ inputs.to }}"';
  const source = manualRule("page", 'destinations = ["pager"]', step);
  await install(ada, source.replace("manual = true", 'manual = true\ninputs = ["to"]'));
  await visit(ada, "explain");
  assert.match(await ask(ada, { Action: "send_http" }), /Not to the destination billing/);
  assert.match(await ask(ada, { On: "Destination: billing" }), /^Nobody may/);
  assert.match(await ask(ada, { Who: "page" }), /refused.*allowlist does not cover it/);
  assert.match(await ask(ada, { On: "Destination: pager" }), /pageallowedrule_destinations/);

  const run = await ada.call("POST", "/rules/page/runs", { inputs: { to: "billing" } });
  await ada.visit(`/rule-runs/${run.id}`);
  await ada.page.getByText("allowlist does not cover it").first().waitFor();
  await visit(ada, "audit");
  const { Why, Who, With } = await explanation(ada, "Send http");
  assert.deepEqual(
    [Why, Who, With],
    [
      "The rule's allowlist does not cover it (destination {{ inputs.to }}).",
      "page",
      "None: Byline ran this for them",
    ],
  );
});

scene("an approval that admins decide is answered with the admins", async (stage) => {
  const ada = await stage.signedIn("ada");
  await stage.signedIn("grace");
  await outsideBot(ada, "scribe");
  ada.expectFailedRequests(400);
  const thread = await ada.startThread("Launch");
  await install(ada, manualRule("gate", "", 'do = "approval"\ntext = "Ship it?"'));
  await ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await ada.sees("Waits for any admin");
  await visit(ada, "explain");
  const unnamed = await ask(ada, { Action: "respond_to_approval" });
  assert.match(unnamed, /^Byline cannot tell without an approval/);
  await ask(ada, { On: "Approval: Ship it?" });
  assert.deepEqual(await ada.page.locator(".item-name").allTextContents(), ["adaallowed"]);
});

scene("a wrong password is told as someone's guess, and not as Byline's", async (stage) => {
  const ada = await stage.signedIn("ada");
  await stage.signedIn("grace");
  for (const name of ["grace", "nobody"]) {
    const data = { name, password: "not the password" };
    const url = `${stage.server.url}/api/v1/workspaces/main/session`;
    const answer = await ada.context.request.post(url, {
      data,
      headers: { Origin: stage.server.url },
    });
    assert.equal(answer.status(), 401);
  }
  await visit(ada, "audit");
  await ada.row("Wrong password").getByText("a name that nobody has").waitFor();
  const { Why, Who, With, On } = await explanation(ada, "Someone gave it for grace");
  assert.deepEqual([Who, With, On], ["Not known", "A password", "grace"]);
  assert.match(Why, /^Someone at 127\.0\.0\.1 gave a wrong name or password/);
  assert.equal(await ada.row("Wrong password").getByText("system").count(), 0);
});
