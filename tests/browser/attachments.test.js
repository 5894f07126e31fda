import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { scene } from "./stage/scene.js";
import { loseAnswer } from "./stage/network.js";
import { ScriptedModel } from "./stage/scripted-model.js";

const SVG = '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>';

function file(name, content, mimeType = "text/plain") {
  return { name, mimeType, buffer: Buffer.from(content) };
}

async function choose(person, ...files) {
  const chooser = person.page.waitForEvent("filechooser");
  await person.button("Attach files").click();
  await (await chooser).setFiles(files);
}

async function storedTypes(person, thread) {
  const { items } = await person.call("GET", `/threads/${thread.id}/entries`);
  return items.map(({ payload }) => payload.type);
}

scene("a pasted image is shown to others, until its message is redacted", async ({ signedIn }) => {
  const ada = await signedIn("ada", "owner", {
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const grace = await signedIn("grace");
  await grace.open(await ada.startThread("Launch"));
  await ada.page.evaluate(async () => {
    const canvas = new OffscreenCanvas(40, 30);
    canvas.getContext("2d").fillRect(0, 0, 20, 30);
    await navigator.clipboard.write([new ClipboardItem({ "image/png": canvas.convertToBlob() })]);
  });
  await ada.field("Message").press("ControlOrMeta+v");
  await ada.page.getByRole("list", { name: "Files to send" }).locator("canvas").waitFor();
  await assertSound(ada);
  await ada.button("Send").click();

  assert.equal(await grace.bylineOf("image.png"), "ada person");
  assert.equal(await grace.page.locator(".fact").count(), 0);
  await assertSound(grace);
  await grace.page.getByRole("button", { name: "image.png" }).click();
  const image = grace.page.getByRole("dialog").getByRole("img", { name: "image.png" });
  assert.equal(await image.evaluate((it) => it.decode().then(() => it.naturalWidth)), 40);
  await assertSound(grace);
  const address = await image.getAttribute("src");

  await ada.actOn("image.png", "Redact");
  await ada.button("Redact for good").click();
  await grace.sees("This was deleted.");
  assert.equal(await grace.page.getByRole("log").locator("img").count(), 0);
  assert.equal((await grace.context.request.get(address)).status(), 404);
});

scene("chosen and dropped files are downloads, whatever they claim to be", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.startThread("Salaries", { private: true });
  const page = file(markup("name"), "<script>alert(1)</script>", "text/html");
  await choose(ada, page, file("logo.png", SVG, "image/png"), file("mistake.txt", "Not for them"));
  const dataTransfer = await ada.page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["a,b\n"], "résumé 1+1.csv"));
    return transfer;
  });
  await ada.page.getByRole("region", { name: "Thread" }).dispatchEvent("drop", { dataTransfer });
  await ada.link("Inbox").click();
  await ada.page.goBack();
  await ada.button("Remove mistake.txt").click();
  await assertShownAsText(ada, "name");
  assert.deepEqual(await storedTypes(ada, thread), []);
  await ada.say("Three files");

  const links = ada.entry("Three files").getByRole("list", { name: "Files" }).getByRole("link");
  const downloading = ada.page.waitForEvent("download");
  await links.filter({ hasText: "résumé" }).click();
  const download = await downloading;
  assert.equal(download.suggestedFilename(), "résumé 1+1.csv");
  assert.equal(await readFile(await download.path(), "utf8"), "a,b\n");
  await assertShownAsText(ada, "name");

  const addresses = await links.evaluateAll((all) => all.map(({ href }) => href));
  assert.equal(addresses.length, 3);
  for (const address of addresses) {
    const headers = (await ada.context.request.get(address)).headers();
    assert.equal(headers["content-type"], "application/octet-stream");
    assert.equal(headers["x-content-type-options"], "nosniff");
    assert.match(headers["content-disposition"], /^attachment;/);
    assert.equal((await grace.context.request.get(address)).status(), 404);
  }
});

scene("a file that is too large is named, and a lost answer doubles none", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  await choose(ada, file("huge.bin", Buffer.alloc(8 * 1024 * 1024 + 1)), file("notes.txt", "Hi"));
  await ada.sees("“huge.bin” was left out: a file may be 8 MiB at most.");

  await loseAnswer(ada, /\/attachments\?/);
  await ada.say("My notes");
  await ada.entry("My notes").getByRole("link", { name: "notes.txt 2 bytes" }).waitFor();
  assert.deepEqual(await storedTypes(ada, thread), ["signal.attachment.added", "chat"]);
  assert.equal(await ada.field("Message").inputValue(), "");
});

/** What only something that has all of a PNG's bytes can say of it. */
function describe(png) {
  const digest = createHash("sha256").update(png).digest("hex").slice(0, 12);
  return `${png.readUInt32BE(16)} by ${png.readUInt32BE(20)} pixels, with the digest ${digest}`;
}

scene("a bot explains an attached log and a screenshot", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await ada.call("PATCH", "/models/scribe", { images: true });
  await ada.startThread("Outage");
  // It is too long to be put in the prompt, so the bot has to ask for it.
  const log = `${"INFO served a request\n".repeat(500)}ERROR the disk is full\n`;
  const screenshot = await ada.page.screenshot();
  await choose(ada, file("server.log", log), file("screen.png", screenshot, "image/png"));
  await ada.say("@scribe what went wrong?");

  const first = await model.asked();
  const question = first.lines("user").find((line) => line.includes("what went wrong?"));
  const { id } = JSON.parse(question).attachments.find(({ name }) => name === "server.log");
  first.callTool("read_attachment", { attachmentId: id });

  const second = await model.asked();
  const { name, text } = JSON.parse(second.lines("tool").join("\n"));
  const [, cause] = /^ERROR (.*)/m.exec(text);
  second.end(`In ${name}, ${cause}. The screenshot is ${second.images().map(describe)}.`);

  const explanation = `In server.log, the disk is full. The screenshot is ${describe(screenshot)}.`;
  assert.equal(await ada.bylineOf(explanation), "scribe bot for ada");
  await ada.sees("1 tool call · read_attachment");
});
