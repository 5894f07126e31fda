import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { watchWrites } from "./stage/network.js";
import { scene } from "./stage/scene.js";

async function alertAfter(person, button) {
  await person.button(button).click();
  return person.page.getByRole("alert").filter({ hasText: /./ }).textContent();
}

scene("a proxy's error is told in a plain sentence", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("502|413|403");
  const page = "<html><body><h1>Bad Gateway</h1>nginx</body></html>";
  await ada.visit("/settings/keys");
  await ada.button("New key").click();
  await ada.field("Name").fill("laptop");
  for (const [answer, sentence] of [
    [{ status: 502, body: page }, /^Byline did not answer\. This may have gone through\./],
    [{ status: 413, body: page }, /^This is larger than the proxy in front of Byline accepts\.$/],
    [{ status: 403, json: { detail: page } }, /^Something between you and Byline refused this/],
  ]) {
    await ada.page.route(/\/keys$/, (route) => route.fulfill(answer));
    assert.match(await alertAfter(ada, "Create key"), sentence);
  }
});

scene("the browser's JSON parser is never quoted", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.visit("/settings/kinds");
  await ada.button("New kind").click();
  await ada.field("Name").fill("ticket");
  await ada.field("JSON Schema").fill('{\n  "type": "object",\n}');
  assert.equal(
    await alertAfter(ada, "Create kind"),
    "The schema is not valid JSON; check its quotes, commas and brackets near line 3, column 1.",
  );

  await ada.visit("/settings/environments");
  await ada.button("Add environment").click();
  await ada.field("Name").fill("app");
  await ada.field("Agent's command").fill('grep "\\d"');
  assert.match(await alertAfter(ada, "Save"), /write each backslash twice/);
});

scene("a number that does not fit its field is refused before it is sent", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.visit("/settings/usage");
  const writes = watchWrites(ada, /\/budgets$/);
  await ada.button("Set budget").click();
  for (const tokens of ["1.5", "lots", "-1", "1e3", "9".repeat(20)]) {
    await ada.field("Tokens").fill(tokens);
    assert.match(await alertAfter(ada, "Save"), /^“Tokens” must be a whole number/);
  }
  await ada.field("Tokens").fill("1500");
  await ada.field("Cost").fill("2 euros");
  assert.match(await alertAfter(ada, "Save"), /^“Cost” must be a number/);
  await assertSound(ada);
  assert.equal(writes.length, 0);

  await ada.field("Cost").fill("2.5");
  await ada.button("Save").click();
  await ada.sees("0 of 1,500 tokens");
  await ada.sees("Cost 0.00 of 2.50");
});
