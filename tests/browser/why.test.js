import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { install } from "./stage/rules.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

const FACTS = new URL("../../crates/byline-types/src/entry/fact.rs", import.meta.url);

/** Clicks an entry's byline, and gives the text of each link in its chain. */
async function why(person, text) {
  await person.entry(text).getByTitle("Why this happened").click();
  const links = person.page.getByRole("dialog").getByRole("listitem");
  await links.first().waitFor();
  return links.allTextContents();
}

function rule(when, allow, step) {
  return `name = "triage"\n[when]\n${when}\n[allow]\n${allow}\n[[steps]]\n${step}\n`;
}

const ON_OUTAGE = `on = "chat"\nif = 'entry.payload.text.startsWith("Outage")'`;

scene("a byline leads back through a bot and a rule to the person", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "oncall");
  await install(ada, rule(ON_OUTAGE, "turns = true", 'do = "message"\nto = "oncall"\ntext = "Go"'));
  await ada.startThread("Launch");
  await ada.say(`Outage ${markup("cause")}`);
  (await model.asked()).end("All is well");

  const chain = await why(ada, "All is well");
  assert.match(chain[0], /oncall bot for triage.*All is well.*A bot's turn, with the allowlist/);
  assert.match(chain.at(-2), /triage rule.*Go.*A rule, with the allowlist/);
  assert.match(chain.at(-1), /It all began with.*ada person.*Signed in, with the rights of ada/);
  await assertShownAsText(ada, "cause");
  await assertSound(ada);
  await ada.page.getByRole("dialog").getByRole("link").last().click();
  await ada.page.locator(".revealed", { hasText: "Outage" }).waitFor();
});

scene("a chain hides the links that its reader may not see", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const step = 'do = "notice"\nthread = "Status"\ntext = "Something is up"';
  await grace.startThread("Status");
  const { principalId } = await install(ada, rule(ON_OUTAGE, 'threads = "any"', step));
  const secret = await ada.call("POST", "/threads", { title: "Breach", private: true });
  await ada.call("POST", "/grants", { resourceId: secret.id, principalId, level: "viewer" });
  await ada.post(secret, chat("Outage in the vault"));

  const chain = await why(grace, "Something is up");
  assert.match(chain.at(-1), /Something that you may not see/);
  assert.doesNotMatch(chain.join(), /vault|Breach|ada/);
  await assertSound(grace);
});

scene("a chain may begin with a webhook", async ({ signedIn, server }) => {
  const ada = await signedIn("ada");
  await ada.startThread("Status");
  const step = 'do = "notice"\nthread = "Status"\ntext = "Deployed"';
  const { webhookSecret } = await install(ada, rule("webhook = true", 'threads = "any"', step));
  const signature = createHmac("sha256", webhookSecret).update("{}").digest("hex");
  await fetch(`${server.url}/api/v1/workspaces/main/rules/triage/webhook`, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-Hub-Signature-256": `sha256=${signature}` },
    body: "{}",
  });
  assert.match((await why(ada, "Deployed")).at(-1), /triage rule.*was set off by a webhook/);
});

/** A payload for each fact that the server declares, with markup in each field. */
async function everyFact() {
  const [, source] = (await readFile(FACTS, "utf8")).split(/^ +facts \{$/m);
  const variants = source.matchAll(/"(signal\.[\w.]+)" =>\s+\w+ ?(\{[^}]*\}|\(\w+\))?/g);
  const shared = { "(Dispatch)": "bot_id: reason:", "(Handover)": "status:" };
  return [...variants].map(([, type, body = ""]) => {
    const names = [...(shared[body] ?? body).matchAll(/(\w+):/g)].map(([, name]) => {
      return name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
    });
    return { ...Object.fromEntries(names.map((name) => [name, markup(name)])), type };
  });
}

scene("every kind of fact has a sentence, made of fields that it has", async ({ member }) => {
  const ada = await member("ada");
  const payloads = await everyFact();
  assert.ok(payloads.length > 60, `only ${payloads.length} kinds were found`);
  const drawn = await ada.page.evaluate(async (payloads) => {
    const { sentence } = await import("/assets/entries/sentences.js");
    const { el } = await import("/assets/page/dom.js");
    return payloads.map((payload) => {
      const line = el("p", {}, ...sentence({ members: new Map(), groups: new Map() }, { payload }));
      return { text: line.textContent, isBroken: Boolean(line.querySelector("b, bdi:empty")) };
    });
  }, payloads);
  const faulty = drawn.filter(({ text, isBroken }) => {
    return isBroken || /signal\.|undefined|[{}[\]]/.test(text);
  });
  assert.deepEqual(faulty, []);
});
