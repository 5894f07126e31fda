import assert from "node:assert/strict";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { contentOf, edit, propose, writeDocument } from "./stage/documents.js";
import { scene } from "./stage/scene.js";

const LONG = Array.from({ length: 6000 }, (_, index) => `line ${index}\n`).join("");

function changed(text, lines) {
  return Object.entries(lines).reduce(
    (all, [n, to]) => all.replace(`line ${n}\n`, `${to}\n`),
    text,
  );
}

/** The base, the edit that is saved first, the one that is typed, the choice and the outcome. */
const CLASHES = [
  [
    "- milk\n- eggs",
    "- milk\n- eggs\n- bread",
    "- milk\n- eggs\n- tea",
    "Keep both",
    "- milk\n- eggs\n- bread\n- tea",
  ],
  ["1\n2\n3\n", "A1\nA2\n3\n", "1\nB2\nB3\n", "Keep this edit", "A1\nB2\nB3\n"],
  ["1\n2\n3\n", "A1\nA2\n3\n", "1\nB2\nB3\n", "Keep version 2", "A1\nA2\nB3\n"],
  [
    LONG,
    changed(LONG, { 5: "first", 5990: "distant" }),
    changed(LONG, { 5: "second", 5000: "also far" }),
    "Keep this edit",
    changed(LONG, { 5: "second", 5000: "also far", 5990: "distant" }),
  ],
];

/** Opens the editor, and has it hold a text. Typing a long one would take minutes. */
async function type(person, document, text) {
  await person.visit(`/documents/${document.id}/edit`);
  await person.field("Source").evaluate((box, value) => {
    box.value = value;
    box.dispatchEvent(new Event("input"));
  }, text);
}

async function keep(person, choice) {
  await person.page.getByRole("radio", { name: choice }).check();
  await person.button("Merge and review").click();
}

scene("a choice settles only the lines that both sides changed", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(409);
  for (const [index, [base, first, typed, choice, outcome]] of CLASHES.entries()) {
    const list = await writeDocument(ada, `List ${index}`, base);
    await type(ada, list, typed);
    await edit(ada, list, first);
    await ada.button("Save").click();
    await keep(ada, choice);
    await ada.button("Save").click();
    await ada.sees("Version 3 ·");
    assert.equal(await contentOf(ada, list), outcome);
  }
});

scene("a proposal's clash is settled by the same merge", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  ada.expectFailedRequests(409);
  const [base, first, proposed, choice, outcome] = CLASHES[0];
  const list = await writeDocument(ada, "List", base);
  const { id } = await propose(grace, list, proposed);
  await edit(ada, list, first);

  await ada.visit(`/proposals/${id}`);
  await ada.button("Accept").click();
  await keep(ada, choice);
  await ada.button("Accept with edits").click();
  await ada.sees("as version 3");
  assert.equal(await contentOf(ada, list), outcome);
});

scene("a JSON field offers one value or the other, and a list both", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(409);
  const data = await writeDocument(ada, "Server", { host: "a", tags: ["x"] }, { kind: "data" });
  await type(ada, data, '{"host": "typed", "tags": ["x", "z"], "id": 18446744073709551615}');
  await edit(ada, data, { host: markup("host"), tags: ["x", "y"] });
  await ada.button("Save").click();

  const place = (name) => ada.page.getByRole("group", { name });
  await place("at /tags").getByRole("radio", { name: "Keep both" }).check();
  await place("at /host").getByRole("radio", { name: "Keep this edit" }).check();
  assert.equal(await place("at /host").getByRole("radio").count(), 2);
  await assertShownAsText(ada, "host");
  await assertSound(ada);
  await ada.button("Merge and review").click();
  await ada.button("Save").click();
  await ada.sees("Version 3 ·");
  await ada.sees('"id": 18446744073709551615');
  const { host, tags } = await contentOf(ada, data);
  assert.deepEqual({ host, tags }, { host: "typed", tags: ["x", "y", "z"] });
});

scene("JSON that cannot be kept as it was typed is refused", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(400);
  const data = await writeDocument(ada, "Server", {}, { kind: "data" });
  async function assertRefused(text, hasText) {
    await type(ada, data, text);
    await ada.button("Save").click();
    await ada.page.getByRole("alert").filter({ hasText }).waitFor();
  }
  await assertRefused('{"a": {"port": 1, "p\\u006frt": 2}}', "is there twice in one object");
  await assertRefused('{"a": 123456789012345678901234567890}', "more digits than can be kept");
  await assertRefused('{"a": 1e999}', "1e999");

  await ada.context.addInitScript(() => delete JSON.rawJSON);
  await assertRefused('{"a": 9007199254740993}', "This browser cannot keep the number");
  const apart = { a: { a: 0.5, b: '"b": {' }, b: [{ a: 1 }, { a: 2 }] };
  await type(ada, data, JSON.stringify(apart));
  await ada.button("Save").click();
  await ada.sees("Version 2 ·");
  assert.deepEqual(await contentOf(ada, data), apart);
});

scene("the editor keeps a document's line endings, also through a merge", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(409);
  const mixed = await writeDocument(ada, "Mixed", "a\r\nb\nc\r\nd");
  await ada.visit(`/documents/${mixed.id}/edit`);
  await ada.button("Cancel").click();
  await ada.sees("Version 1 ·");
  await type(ada, mixed, "new\na\nb\nC\nd\ne");
  await ada.button("Save").click();
  await ada.sees("Version 2 ·");
  assert.equal(await contentOf(ada, mixed), "new\r\na\r\nb\nC\r\nd\r\ne");

  const notes = await writeDocument(ada, "Notes", "a\r\nb\r\n");
  await type(ada, notes, "a\ntyped\n");
  await edit(ada, notes, "a\r\nfirst\r\n");
  await ada.button("Save").click();
  await keep(ada, "Keep both");
  await ada.button("Save").click();
  await ada.sees("Version 3 ·");
  assert.equal(await contentOf(ada, notes), "a\r\nfirst\r\ntyped\r\n");
});

scene("a document's details keep what someone else has set meanwhile", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const linus = await signedIn("linus");
  const plan = await writeDocument(ada, "Plan", "Soon\n");
  const path = `/artifacts/${plan.id}`;
  await ada.visit(`/documents/${plan.id}`);
  await ada.button("Name and reviewers").click();
  await ada.call("PATCH", path, { reviewerIds: [grace.id] });
  await ada.field("Name").fill("Launch");
  await ada.button("Save").click();
  await ada.page.getByRole("heading", { name: "Launch" }).waitFor();
  assert.deepEqual((await ada.call("GET", path)).reviewerIds, [grace.id]);

  await ada.button("Name and reviewers").click();
  await ada.call("PATCH", path, { name: "Theirs", reviewerIds: [linus.id] });
  await ada.field("Name").fill("Mine");
  await ada.field("ada").check();
  await ada.button("Save").click();
  await ada.sees(/renamed it “Theirs” meanwhile.*changed the reviewers meanwhile/);
  assert.equal((await ada.call("GET", path)).name, "Theirs");
  await ada.button("Save").click();
  await ada.page.getByRole("heading", { name: "Mine" }).waitFor();
  const { reviewerIds } = await ada.call("GET", path);
  assert.deepEqual(reviewerIds.toSorted(), [ada.id, linus.id].toSorted());
});
