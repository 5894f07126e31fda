import assert from "node:assert/strict";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { identifyAs, useProvider } from "./stage/provider.js";
import { scene } from "./stage/scene.js";

const NAME = "Example ID";
const NOBODY = "That identity is linked to nobody here.";

async function link(person, account) {
  await person.visit("/settings/account");
  await person.button("Link").click();
  await identifyAs(person, account);
}

async function signIn(person, account) {
  await person.button(`Continue with ${NAME}`).click();
  await identifyAs(person, account);
}

async function stranger({ visitor }, path = "") {
  const person = await visitor("stranger");
  person.expectFailedRequests(401);
  await person.visit(path);
  return person;
}

async function assertSignedOut({ server, context }) {
  const me = await context.request.get(`${server.url}/api/v1/workspaces/main/me`);
  assert.equal(me.status(), 401);
}

scene("a linked identity signs in as its person, until it is unlinked", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  await useProvider(stage, NAME);
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await link(grace, "first");
  await grace.sees("Your identity is linked.");
  assert.equal(grace.page.url(), `${stage.server.url}/w/main/settings/account`);
  await assertSound(grace);

  const elsewhere = await stranger(stage, `/threads/${thread.id}`);
  await signIn(elsewhere, "first");
  await elsewhere.say("Signed in by the provider");
  // The provider calls every account ada, and that counts for nothing.
  assert.equal(await elsewhere.bylineOf("Signed in by the provider"), "grace person");
  await elsewhere.button("Sign out").click();

  await grace.button(`Unlink: ${NAME}`).click();
  await grace.button("Unlink").click();
  await grace.button("Link").waitFor();
  assert.equal(await grace.page.getByText("Your identity is linked.").isVisible(), false);
  await signIn(elsewhere, "first");
  await elsewhere.sees(NOBODY);
  await assertSignedOut(elsewhere);
});

scene("an identity becomes nobody by its name or address, and has one person", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  await useProvider(stage, NAME);
  await link(ada, "first");
  await ada.sees("Your identity is linked.");

  for (const account of ["ada", "ada@example.com", ada.id]) {
    const person = await stranger(stage);
    await signIn(person, account);
    await person.sees(NOBODY);
    await assertSignedOut(person);
  }
  const { items } = await ada.call("GET", "/members");
  assert.deepEqual(items.map(({ name }) => name).sort(), ["ada", "grace", "system"]);

  await link(grace, "first");
  await grace.sees("That identity is already linked to another person");
  await grace.button("Link").waitFor();
});

scene("an attempt that is refused, stale or cut off says why", async (stage) => {
  const provider = await useProvider(stage, markup("provider"));
  const begin = `Continue with ${markup("provider")}`;
  const person = await stranger(stage);
  await assertShownAsText(person, "provider");
  await person.button(begin).click();
  await person.button("Refuse").click();
  await person.sees("The provider did not sign you in.");
  await assertSound(person);

  await person.button(begin).click();
  await person.field("Account").waitFor();
  await person.context.clearCookies({ name: "byline_sso" });
  await identifyAs(person, "first");
  await person.sees("That attempt took too long, or began in another browser.");

  await person.visit(`?sso=${encodeURIComponent("Call this number")}`);
  await person.sees("Single sign-on did not work.");
  assert.equal(await person.page.getByText("Call this number").count(), 0);

  await person.button(begin).waitFor();
  provider.close();
  await stage.server.stop();
  await stage.server.resume(...provider.flags);
  person.expectFailedRequests(502);
  await person.button(begin).click();
  await person.sees("The sign-on provider failed");
  await assertSignedOut(person);
});

scene("a token with other audiences signs in only if it was issued to Byline", async (stage) => {
  const ada = await stage.signedIn("ada");
  const provider = await useProvider(stage, NAME);
  await link(ada, "first");
  await ada.sees("Your identity is linked.");

  const person = await stranger(stage);
  const aud = ["byline", "project"];
  for (const claims of [{ aud }, { aud, azp: "project" }, { aud: "project", azp: "byline" }]) {
    provider.claim(claims);
    await signIn(person, "first");
    await person.sees("The sign-on provider failed");
    await assertSignedOut(person);
  }
  provider.claim({ aud, azp: "byline" });
  await signIn(person, "first");
  await person.sees("Welcome, ada");
});

for (const [quirk, authMethod, claims] of [
  ["takes only client_secret_post", "client_secret_post", {}],
  ["gives email_verified as text", "client_secret_basic", { email_verified: "true" }],
]) {
  scene(`a provider that ${quirk} links and signs in`, async (stage) => {
    const ada = await stage.signedIn("ada");
    const provider = await useProvider(stage, NAME, authMethod);
    provider.claim(claims);
    await link(ada, "first");
    await ada.sees("Your identity is linked.");
    const person = await stranger(stage);
    await signIn(person, "first");
    await person.sees("Welcome, ada");
  });
}

scene("with no provider, nothing offers single sign-on", async (stage) => {
  const ada = await stage.signedIn("ada");
  await ada.visit("/settings/account");
  await ada.button("Change password").waitFor();
  assert.equal(await ada.page.getByText("Single sign-on").count(), 0);
});
