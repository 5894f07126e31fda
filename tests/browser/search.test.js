import assert from "node:assert/strict";
import { writeDocument } from "./stage/documents.js";
import { chat, scene } from "./stage/scene.js";

scene("a search leads to a message deep in its thread, and back", async ({ member }) => {
  const ada = await member("ada");
  const thread = await ada.call("POST", "/threads", { title: "Long" });
  const filler = Array.from({ length: 300 }, (_, index) => chat(`filler ${index}`));
  await ada.post(thread, [...filler, chat("The walrus is loose"), ...filler]);
  await writeDocument(ada, "Zoo", "One walrus.");

  await ada.link("Search").click();
  await ada.field("Search for").fill("unicorn");
  await ada.sees("Nothing matches");
  await ada.field("Search for").fill("walr");
  await ada.page.getByRole("link", { name: "One walrus." }).waitFor();
  await ada.page.getByRole("link", { name: "The walrus is loose" }).click();
  await ada.button("Go to the latest").waitFor();
  await ada.page.waitForFunction(() => {
    const { top, bottom } = document.querySelector(".revealed").getBoundingClientRect();
    return top > 0 && bottom < innerHeight;
  });
  assert.match(await ada.page.locator(".revealed").textContent(), /The walrus is loose/);

  await ada.page.goBack();
  assert.deepEqual(await ada.field("Search for").inputValue(), "walr");
  await ada.page.getByRole("link", { name: "One walrus." }).waitFor();
});

scene("the palette goes anywhere from the keyboard", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await writeDocument(ada, "Launch plan", "Soon.");
  await ada.startThread("Launch");
  const { keyboard } = ada.page;

  await keyboard.press("Control+k");
  await keyboard.type("laun");
  await ada.page.getByRole("option", { name: "Launch plan" }).waitFor();
  await keyboard.press("ArrowDown");
  await keyboard.press("Enter");
  await ada.sees("Soon.");

  await keyboard.press("Control+k");
  await keyboard.type("soon");
  await keyboard.press("Enter");
  await ada.field("Results").getByRole("link", { name: "Launch plan" }).waitFor();

  await keyboard.press("Control+k");
  await keyboard.type("new chan");
  await keyboard.press("Enter");
  await ada.page.getByRole("dialog", { name: "New channel" }).waitFor();

  // A quick typist presses the keys before the page has drawn another frame.
  const dialogs = await ada.page.evaluate(async () => {
    document.querySelector("dialog").close();
    await Promise.resolve();
    dispatchEvent(new KeyboardEvent("keydown", { key: "k", ctrlKey: true }));
    return [...document.querySelectorAll("dialog")].map((dialog) => dialog.ariaLabel);
  });
  assert.deepEqual(dialogs, ["Command palette"]);
});

scene("the theme follows the system until one is chosen", async ({ member }) => {
  const ada = await member("ada", "owner", { colorScheme: "dark" });
  const background = () => ada.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await background();
  await ada.button("Theme").click();
  await ada.field("light").check();
  await ada.page.reload();
  assert.equal(await background(), "rgb(255, 255, 255)");
  assert.notEqual(dark, "rgb(255, 255, 255)");

  await ada.button("Theme").click();
  await ada.field("system").check();
  assert.equal(await background(), dark);
});

scene("times are the reader's own", async ({ signedIn }) => {
  const ada = await signedIn("ada", "owner", { timezoneId: "Asia/Kolkata", locale: "en-GB" });
  const { items } = await ada.post(await ada.startThread("Launch"), chat("Hello"));
  const local = new Date(Date.parse(items[0].ts) + 5.5 * 3_600_000).toISOString().slice(11, 16);
  assert.equal(await ada.entry("Hello").locator("time").textContent(), local);
});

scene("open results lose a message that is redacted", async ({ member }) => {
  const ada = await member("ada");
  const thread = await ada.call("POST", "/threads", { title: "Keys" });
  const { items } = await ada.post(thread, chat("The password is walrus-42"));
  await ada.link("Search").click();
  await ada.field("Search for").fill("walrus");
  await ada.sees("The password is walrus-42");

  await ada.call("POST", `/entries/${items[0].id}/redact`, {});

  await ada.sees("Nothing matches");
});
