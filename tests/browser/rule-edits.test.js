import assert from "node:assert/strict";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { writeDocument } from "./stage/documents.js";
import { confirmInstall, confirmRemoval, install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";

const STEPS = ['do = "sleep"\nfor = "1h"', 'do = "create_thread"\ntitle = "Retro"'];
const SOURCE = manualRule("retro", "create_threads = true\nturns = true", ...STEPS);

const later = (source) => source.replace("1h", "2h");
const titled = (source, title) => source.replace("Retro", title);

async function installed(person) {
  return (await person.call("GET", "/rules")).items.map(({ source }) => source);
}

function proposeRule(person, content) {
  return person.call("POST", "/proposals", { kind: "rule", name: "retro", content });
}

async function save(person, action = "Install…") {
  await person.button(action).click();
  await person.button("Install").click();
}

function refusal({ page }, hasText) {
  return page.getByRole("alert").filter({ hasText }).waitFor();
}

scene("two admins edit one rule, and both changes are installed", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace", "admin");
  ada.expectFailedRequests(409);
  await install(ada, SOURCE);
  await ada.visit("/rules/retro/edit");
  await ada.field("Source").fill(titled(SOURCE, "Review"));
  await install(grace, later(SOURCE));

  // The draft that comes back is still an edit of version 1.
  await ada.page.reload();
  await save(ada);
  await ada.sees("grace changed this:");
  assert.deepEqual(await ada.page.locator(".conflict ins").allTextContents(), ["2h"]);
  await ada.button("Go on from the merged text").click();
  await ada.sees("This is now an edit of version 2");
  await install(grace, titled(later(SOURCE), markup("title")));

  await save(ada);
  await ada.sees("the merged text has only your side");
  await assertShownAsText(ada, "title");
  await assertSound(ada);
  await ada.button("Go on from the merged text").click();
  await ada.field("Preview").getByText(markup("title")).waitFor();
  await save(ada);
  await ada.sees("By hand · Version 4");
  assert.deepEqual(await installed(ada), [titled(later(SOURCE), "Review")]);
});

scene("adding a rule replaces none, and editing one adds none", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("409|404");
  await ada.visit("/rule-drafts");
  await ada.field("Source").fill(later(SOURCE));
  await ada.button("Install…").click();
  await ada.button("Install").waitFor();
  await install(ada, SOURCE);
  await ada.button("Install").click();
  await refusal(ada, "already exists, and was left as it is");
  await ada.button("Install…").click();
  await refusal(ada, "There is already a rule called retro");

  await ada.visit("/rules/retro/edit");
  await ada.field("Source").fill(SOURCE.replace("retro", "review"));
  await ada.button("Install…").click();
  await refusal(ada, 'Put back name = "retro"');
  assert.deepEqual(await installed(ada), [SOURCE]);

  await ada.field("Source").fill(later(SOURCE));
  await ada.call("DELETE", "/rules/retro");
  await ada.button("Install…").click();
  await ada.button("Go on as a new rule").click();
  await save(ada);
  await ada.sees("By hand · Version 1");
  assert.deepEqual(await installed(ada), [later(SOURCE)]);
});

scene("a proposed edit shows its diff, and keeps an admin's later change", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await install(ada, SOURCE);
  const { id } = await proposeRule(grace, titled(SOURCE, "Review"));
  await ada.visit(`/proposals/${id}`);
  await ada.sees("Changes to the installed rule, version 1");
  await install(ada, later(SOURCE));
  await ada.sees("Changes to the installed rule, version 2");
  assert.deepEqual(await ada.page.locator(".diff ins").allTextContents(), ["Review"]);

  await ada.button("Accept and install…").click();
  await confirmInstall(ada, /name = "retro".*for = "2h"/s);
  await ada.link("installed").waitFor();
  assert.deepEqual(await installed(ada), [titled(later(SOURCE), "Review")]);
});

scene("a proposed edit that clashes is accepted only through the editor", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  ada.expectFailedRequests(409);
  await install(ada, SOURCE);
  const { id } = await proposeRule(grace, titled(SOURCE, "Review"));
  await install(ada, titled(later(SOURCE), "Lessons"));
  await ada.visit(`/proposals/${id}`);
  await ada.sees("this text would undo that");
  assert.equal(await ada.button("Accept and install…").count(), 0);

  await ada.link("Resolve the clash").click();
  assert.equal(await ada.field("Source").inputValue(), titled(later(SOURCE), "Review"));
  await ada.field("Preview").getByText("Lessons").waitFor();
  await assertSound(ada);
  const settled = titled(later(SOURCE), "Review lessons");
  await ada.field("Source").fill(settled);
  await install(ada, titled(later(SOURCE), "Lessons learnt"));
  await save(ada, "Accept with edits");
  await ada.sees("The rule is now at version 3");
  await ada.page.getByRole("button", { name: "Go on" }).click();
  await save(ada, "Accept with edits");
  await ada.link("installed").waitFor();
  assert.deepEqual(await installed(ada), [settled]);
});

scene("a member is shown an admin's change before proposing over it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await install(ada, SOURCE);
  await grace.visit("/rules/retro/edit");
  await grace.field("Source").fill(titled(SOURCE, "Review"));
  await install(ada, later(SOURCE));
  await grace.button("Propose").click();
  await grace.button("Go on with your text").click();
  await grace.field("Preview").getByText("2h").waitFor();
  assert.deepEqual((await ada.call("GET", "/proposals")).items, []);

  await grace.field("Source").fill(titled(later(SOURCE), "Review"));
  await grace.button("Propose").click();
  await grace.sees("Changes to the installed rule, version 2");
});

scene("a stale grant form does not give back what was withheld", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const { actions } = await install(ada, SOURCE);
  await ada.visit("/rules/retro");
  await ada.button("Change grant").click();
  const without = (...rights) => actions.filter((action) => !rights.includes(action));
  await ada.call("PATCH", "/rules/retro/grant", { actions: without("create_thread") });
  await ada.field("Use hosted bots").uncheck();
  await ada.button("Save").click();
  await ada.sees("Someone else changed this grant meanwhile");
  const held = (await ada.call("GET", "/rules/retro")).actions;
  assert.deepEqual(held, without("create_thread", "record"));
});

scene("removing a rule says how many proposals go with it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  await writeDocument(ada, "Log", "Begun\n");
  const step = 'do = "edit"\nartifact = "Log"\nappend = "More"';
  await install(ada, manualRule("scribe", "", step));
  await ada.call("POST", "/rules/scribe/runs", { threadId: thread.id });
  await ada.entry("Proposed a change").waitFor();

  await ada.visit("/rules/scribe");
  await ada.button("Remove").click();
  await ada.sees("Its 1 pending proposal is withdrawn");
  await confirmRemoval(ada);
  const [{ status }] = (await ada.call("GET", "/proposals")).items;
  assert.equal(status, "withdrawn");
});
