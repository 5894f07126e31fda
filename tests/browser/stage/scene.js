import assert from "node:assert/strict";
import { after, test } from "node:test";
import { SCREENS } from "./checks.js";
import { LIGHTEST_BROWSER, MISSING, WHOLE_BROWSER, launch } from "./chromium.js";
import { Person } from "./person.js";
import { Server } from "./server.js";

const launches = new Map();
after(async () => {
  for (const launching of launches.values()) {
    const browser = await launching.catch(() => undefined);
    await browser?.close();
  }
});

/** A test with a fresh server. It also fails if anything went wrong in anyone's browser. */
export function scene(name, play) {
  sceneIn(LIGHTEST_BROWSER, name, play);
}

/** A scene that needs what the headless shell lacks, such as notifications. */
export function wholeBrowserScene(name, play) {
  sceneIn(WHOLE_BROWSER, name, play);
}

/** A scene for ada, the owner, and grace, a member: once at desks, and once on phones. */
export function pairScene(name, play) {
  for (const [screen, viewport] of Object.entries(SCREENS)) {
    scene(`${name} (${screen})`, async (stage) => {
      const options = { viewport, hasTouch: screen === "phone", isMobile: screen === "phone" };
      const ada = await stage.signedIn("ada", "owner", options);
      await play(ada, await stage.signedIn("grace", "member", options), stage);
    });
  }
}

function sceneIn(program, name, play) {
  const skip = !program && !process.env.CI && MISSING;
  test(name, { skip, timeout: 300_000 }, async (t) => {
    if (!launches.has(program)) {
      launches.set(program, launch(program));
    }
    const browser = await launches.get(program);
    const server = await Server.start();
    const people = [];
    t.after(async () => {
      await Promise.all(people.map((person) => person.context.close()));
      await server.close();
    });

    async function arrive(name, options) {
      const person = await Person.arrive(browser, server, name, options);
      people.push(person);
      return person;
    }

    async function visitor(name, options) {
      const person = await arrive(name, options);
      await person.openTab();
      return person;
    }

    /** The first to join is the owner, who invites the rest. */
    async function inviteLink(role) {
      const invite = await people[0]?.call("POST", "/invites", { role });
      return invite?.url ?? server.ownerLink;
    }

    /** Someone who has joined through the form, and is at the page that it leads to. */
    async function member(name, role = "member", options = {}) {
      const link = await inviteLink(role);
      const person = await arrive(name, options);
      await person.join(link);
      return person;
    }

    /** A member with no page until they visit one. Loading pages is most of a test's time. */
    async function signedIn(name, role = "member", options = {}) {
      const link = await inviteLink(role);
      const person = await arrive(name, options);
      await person.joinWithoutPage(link);
      return person;
    }

    await play({ server, visitor, member, signedIn, after: (cleanUp) => t.after(cleanUp) });
    assert.deepEqual(
      people.flatMap((person) => person.faults),
      [],
    );
  });
}

export function chat(text, more) {
  return { type: "chat", text, ...more };
}
