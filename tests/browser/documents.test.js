import assert from "node:assert/strict";
import { contentOf, edit, propose, writeDocument } from "./stage/documents.js";
import { scene } from "./stage/scene.js";

const PLAN = "Owner: ada\n\nDate: Monday\n\nRoom: 1\n";

scene("a document is written, read live, compared, restored and archived", async ({ member }) => {
  const ada = await member("ada");
  const grace = await member("grace");
  await grace.link("Documents").click();
  await grace.sees("No documents yet");

  await ada.link("Documents").click();
  await ada.button("New document").click();
  await ada.field("Name").fill("Plan");
  await ada.button("Create document").click();
  await ada.field("Source").fill("# Launch\n\nWe ship on Monday.\n");
  await ada.field("Preview").getByRole("heading", { name: "Launch" }).waitFor();
  await ada.page.reload();
  await ada.button("Save").click();
  await grace.page.getByRole("link", { name: "Plan" }).click();
  await grace.sees("We ship on Monday.");

  await ada.link("Edit").click();
  await ada.field("Source").fill("# Launch\n\nWe ship on Friday.\n");
  await ada.field("Source").press("Control+s");
  await grace.sees("We ship on Friday.");

  await ada.link("History").click();
  assert.equal(await ada.page.locator(".diff del").textContent(), "Monday");
  assert.equal(await ada.page.locator(".diff ins").textContent(), "Friday");
  await ada.page.getByRole("link", { name: "Version 2" }).click();
  await ada.button("Restore this version").click();
  await grace.sees("We ship on Monday.");

  await ada.sees("Version 4 ·");
  await ada.button("Archive").click();
  await grace.sees("This document is archived");
  assert.equal(await grace.link("Edit").count(), 0);
  await grace.link("Documents").first().click();
  await grace.link("Archived").click();
  await grace.page.getByRole("link", { name: "Plan" }).click();
  await grace.button("Unarchive").click();
  await ada.link("Edit").waitFor();
});

scene("a conflict is resolved with nothing lost on either side", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  ada.expectFailedRequests(409);
  const plan = await writeDocument(ada, "Plan", PLAN);
  const typed = "Owner: nobody\n\nDate: Friday\n\nRoom: 1\n";
  await ada.visit(`/documents/${plan.id}/edit`);
  await ada.field("Source").fill(typed);
  await edit(grace, plan, "Owner: ada\n\nDate: Sunday\n\nRoom: 2\n");

  await ada.button("Save").click();
  await ada.button("Back to the text").click();
  assert.equal(await ada.field("Source").inputValue(), typed);
  await ada.page.reload();
  await ada.button("Save").click();
  await ada.page.getByRole("radio", { name: /Keep version 2.*Sunday/ }).waitFor();
  await ada.page.getByRole("radio", { name: /Keep this edit.*Friday/ }).check();
  await ada.button("Merge and review").click();
  await ada.button("Save").click();
  await ada.sees("Version 3 ·");
  assert.equal(await contentOf(ada, plan), "Owner: nobody\n\nDate: Friday\n\nRoom: 2\n");
});

scene("a proposal is made in the editor, and accepted with edits", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const plan = await writeDocument(ada, "Plan", PLAN);
  await ada.visit(`/documents/${plan.id}`);
  await grace.visit(`/documents/${plan.id}/edit`);
  await grace.field("Source").fill(PLAN.replace("Monday", "Friday"));
  await grace.button("Propose instead").click();
  await grace.field("Why").fill("More time");
  await grace.button("Propose").click();
  await grace.button("Withdraw").waitFor();
  assert.equal(await grace.button("Accept").count(), 0);

  await ada.page.getByRole("link", { name: "More time" }).click();
  await ada.link("Edit first").click();
  await ada.field("Source").fill("Owner: ada\n\nDate: Friday\n\nRoom: 9\n");
  await ada.button("Accept with edits").click();
  await grace.sees("Accepted by ada as version 2");

  await ada.visit(`/documents/${plan.id}/blame`);
  const credit = (hasText) => {
    return ada.page.locator(".blame-span", { hasText }).locator(".credit").textContent();
  };
  assert.match(await credit("Friday"), /^grace person accepted.* by ada$/);
  assert.match(await credit("Room: 9"), /^ada person/);
});

scene("accepting a stale proposal leads to its conflict", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  ada.expectFailedRequests(409);
  const plan = await writeDocument(ada, "Plan", PLAN);
  const proposal = await propose(grace, plan, PLAN.replace("Monday", "Friday"));
  await edit(ada, plan, PLAN.replace("Monday", "Sunday"));

  await ada.visit(`/proposals/${proposal.id}`);
  await ada.button("Accept").click();
  await ada.page.getByRole("radio", { name: "Keep both" }).check();
  await ada.button("Merge and review").click();
  await ada.button("Accept with edits").click();
  await ada.sees("Accepted by ada as version 3");
  assert.equal(await contentOf(ada, plan), PLAN.replace("Monday", "Sunday\nDate: Friday"));
});

scene("naming a reviewer takes the decision from everyone else", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const plan = await writeDocument(ada, "Plan", PLAN);
  const proposal = await propose(ada, plan, "Nothing\n");
  await grace.visit(`/proposals/${proposal.id}`);
  await grace.button("Accept").waitFor();

  await ada.visit(`/documents/${plan.id}`);
  await ada.button("Name and reviewers").click();
  await ada.field("ada").check();
  await ada.button("Save").click();
  await ada.sees("Reviewers: ada");
  await grace.sees("It waits for someone who may review it.");
});

scene("a private document is shared, and taken back", async ({ member, signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await member("grace");
  grace.expectFailedRequests(404);
  const salaries = await writeDocument(ada, "Salaries", "Plenty", { private: true });
  await grace.link("Documents").click();
  await grace.sees("No documents yet");

  await ada.visit(`/documents/${salaries.id}`);
  await ada.button("Private to 1 member").click();
  await ada.field("Add a member or group").selectOption({ label: "grace" });
  await ada.field("As").selectOption("viewer");
  await ada.button("Add").click();
  await grace.page.getByRole("link", { name: "Salaries" }).click();
  await grace.sees("Plenty");
  assert.equal(await grace.link("Edit").count(), 0);

  await ada.button("Remove grace").click();
  await ada.button("Remove").click();
  await ada.button("Remove grace").waitFor({ state: "detached" });
  await grace.sees("This page is not available");
});

scene(
  "JSON is checked against its kind, and long numbers keep their digits",
  async ({ member }) => {
    const ada = await member("ada");
    ada.expectFailedRequests(400);
    await ada.call("POST", "/kinds", { name: "ticket", schema: { required: ["serial"] } });
    await ada.link("Documents").click();
    await ada.button("New document").click();
    await ada.field("Name").fill("First");
    await ada.field("Kind").selectOption("ticket");
    await ada.page.getByRole("textbox", { name: "Content" }).fill('{"serial": 9007199254740993}');
    await ada.button("Create document").click();
    await ada.link("Edit").click();

    const source = await ada.field("Source").inputValue();
    for (const [text, hasText] of [
      ["{", "not valid JSON"],
      ["{}", "serial"],
    ]) {
      await ada.field("Source").fill(text);
      await ada.button("Save").click();
      await ada.page.getByRole("alert").filter({ hasText }).waitFor();
    }
    await ada.field("Source").fill(source.replace("{", '{"open": true,'));
    await ada.button("Save").click();
    await ada.sees("Version 2 ·");
    await ada.sees('"serial": 9007199254740993');
  },
);
