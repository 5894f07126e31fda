import assert from "node:assert/strict";
import { mkdir, writeFile } from "node:fs/promises";
import { assertSound } from "./stage/checks.js";
import { writeDocument } from "./stage/documents.js";
import { chat, pairScene } from "./stage/scene.js";
import { channelOf } from "./stage/threads.js";

/** What is typed, a selector within its message, and what that is to read. */
const TYPED = [
  ["https://wiki.example/Mutex_(computing)", "a", "https://wiki.example/Mutex_(computing)"],
  ["https://git.example/pkg/__init__.py", "a", "https://git.example/pkg/__init__.py"],
  ["https://a.example/x，然后", "a", "https://a.example/x"],
  ["www.example.com", "a", "www.example.com"],
  ["```SELECT id\nFROM users;```", "pre", "SELECT id\nFROM users;"],
  ["[1]: https://example.com", "p", "[1]: https://example.com"],
  ["2*3*4", "p", "2*3*4"],
  ["> ship today?\nNo.", "blockquote", "ship today?"],
  ["**注意：**先备份", "strong", "注意："],
  ["@grace님 확인", ".of-me", "@grace"],
  ["＠grace", ".of-me", "＠grace"],
  ["_@grace_", ".of-me", "@grace"],
  ["@田中さん", ".mention", "@田中"],
];

pairScene("a message reads as it was typed", async (ada, grace, stage) => {
  await stage.signedIn("田中");
  const thread = await channelOf([ada, grace], "Launch");
  const texts = [...TYPED.map(([text]) => text), "- > @grace said", "3. a\n7. b"];
  await ada.post(
    thread,
    texts.map((text) => chat(text)),
  );
  await grace.open(thread);
  const messages = grace.page.getByRole("log").locator(".text");
  for (const [index, [, selector, shown]] of TYPED.entries()) {
    assert.equal(await messages.nth(index).locator(selector).innerText(), shown);
  }
  assert.equal(await messages.nth(0).locator("a").getAttribute("href"), TYPED[0][0]);
  assert.equal(await messages.nth(TYPED.length).locator(".mention").count(), 0);
  const numbered = await messages.last().evaluate((text) => {
    const items = [...text.querySelectorAll("li")];
    const number = (item) =>
      item.value || item.parentElement.start + [...item.parentElement.children].indexOf(item);
    return items.map((item) => `${number(item)}. ${item.innerText}`).join("\n") || text.innerText;
  });
  assert.equal(numbered, "3. a\n7. b");
  await assertSound(grace);
});

pairScene("an imported message reads as it did in Slack", async (ada, grace, { server }) => {
  const plain = ["\\\\files\\team\\_old", "- retries = 3\n+ retries = 5", "# of seats"];
  const day = [...plain, ":face_palm: :flag-de:"].map((text, index) => {
    return { type: "message", ts: `170000000${index}.000000`, user: "U1", text };
  });
  const folder = server.scratch("slack");
  await mkdir(`${folder}/general`, { recursive: true });
  await writeFile(`${folder}/channels.json`, JSON.stringify([{ id: "C1", name: "general" }]));
  await writeFile(`${folder}/general/2023-11-14.json`, JSON.stringify(day));
  assert.equal(await server.command(ada.key, ["import", "slack", folder]).exitCode, 0);

  const [thread] = (await grace.call("GET", "/threads")).items;
  await grace.joinThreads(thread);
  await grace.visit("/inbox");
  await grace.hasInSidebar("Channels", "general");
  await grace.open(thread);
  const shown = await grace.page.getByRole("log").locator(".text").allInnerTexts();
  assert.deepEqual(shown, [...plain, "🤦 🇩🇪"]);
});

pairScene("documents link to each other, and front matter is set apart", async (ada, grace) => {
  const filler = "Words.\n\n".repeat(60);
  await writeDocument(ada, "ops/On call.md", `${filler}## Rota\n\n${filler}`);
  await writeDocument(ada, "ops/Paging.md", "How to page");
  const text = "---\nowner: ada\n---\n[rota](./On%20call.md#rota) and [[Paging]]";
  await grace.visit(`/documents/${(await writeDocument(ada, "ops/Index.md", text)).id}`);
  await grace.page.getByText("Front matter").click();
  await grace.sees("owner: ada");
  await assertSound(grace);
  await grace.link("Paging").click();
  await grace.sees("How to page");
  await grace.page.goBack();
  await grace.link("rota").click();
  const { y } = await grace.page.getByRole("heading", { name: "Rota" }).boundingBox();
  assert.ok(y > 0 && y < 200, `the heading is at ${y}`);
});

pairScene("search is exact, takes filters, and keeps its place on Back", async (ada, grace) => {
  const thread = await channelOf([ada, grace], "Launch");
  await ada.post(
    thread,
    Array.from({ length: 45 }, (_, n) => chat(`**Host** ${n} is 10.0.4.12`)),
  );
  await ada.post(thread, chat("Not 10.4.12.0"));
  await grace.post(thread, chat("Mine is 10.0.4.12"));
  await grace.visit("/search");
  await grace.field("Search for").fill("10.0.4.12 from:ada in:Launch after:2020-01-01");
  await grace.button("Show more").click();
  const hits = grace.field("Results").getByRole("link");
  await hits.nth(44).waitFor();
  assert.equal(await hits.count(), 45);
  const snippet = await hits.nth(40).locator(".snippet").textContent();
  assert.match(snippet, /^Host \d+ is 10\.0\.4\.12$/);
  await hits.nth(40).click();
  await grace.page.locator(".revealed", { hasText: snippet }).waitFor();
  await grace.page.goBack();
  const { y } = await grace.page.locator(".hits a:focus", { hasText: snippet }).boundingBox();
  assert.ok(y > 0 && y < grace.page.viewportSize().height, `the result is at ${y}`);
});

pairScene(
  "search finds a word in any script, and nothing that is only like it",
  async (ada, grace) => {
    const thread = await channelOf([ada, grace], "Launch");
    const alike = { 上海: "海上风电", パス: "バス", किताब: "कुतुब" };
    const same = { "1.2.3": "v1.2.3", テスト: "ﾃｽﾄ", οδος: "ΟΔΟΣ", lodzi: "Łodzi" };
    const texts = [...Object.entries(alike).flat(), ...Object.values(same)];
    await ada.post(
      thread,
      texts.map((text) => chat(text)),
    );
    await ada.open(thread);
    const invoice = {
      name: "invoice-acme.pdf",
      mimeType: "application/pdf",
      buffer: Buffer.from("%PDF"),
    };
    await ada.page.locator("input[type=file]").setInputFiles(invoice);
    await ada.button("Send").click();
    await ada.entry(invoice.name).waitFor();

    await grace.visit("/search");
    const snippets = grace.field("Results").locator(".snippet");
    const exact = Object.keys(alike).map((words) => [words, words]);
    for (const [words, text] of [...exact, ...Object.entries(same), ["invoice", invoice.name]]) {
      await grace.field("Search for").fill(words);
      await snippets.filter({ hasText: text }).waitFor();
      assert.deepEqual(await snippets.allTextContents(), [text]);
      const marks = await snippets.locator("mark").allTextContents();
      assert.equal(marks.join("."), text.replace(/^v|-acme.*/, ""));
    }
  },
);
