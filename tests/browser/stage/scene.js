import assert from "node:assert/strict";
import { after, test } from "node:test";
import { MISSING, executablePath, launch } from "./chromium.js";
import { Person } from "./person.js";
import { Server } from "./server.js";

const skip = !executablePath && !process.env.CI && MISSING;

let launching;
after(async () => {
  const browser = await launching?.catch(() => undefined);
  await browser?.close();
});

/** A test with a fresh server. It also fails if anything went wrong in anyone's browser. */
export function scene(name, play) {
  test(name, { skip, timeout: 300_000 }, async (t) => {
    launching ??= launch();
    const browser = await launching;
    const server = await Server.start();
    const people = [];
    t.after(async () => {
      await Promise.all(people.map((person) => person.context.close()));
      await server.close();
    });

    async function visitor(name, options) {
      const person = await Person.arrive(browser, server, name, options);
      people.push(person);
      return person;
    }

    /** The first to join is the owner, who invites the rest. */
    async function member(name, role = "member", options = {}) {
      const invite = await people[0]?.call("POST", "/invites", { role });
      const person = await visitor(name, options);
      await person.join(invite?.url ?? server.ownerLink);
      return person;
    }

    await play({ server, visitor, member, after: (cleanUp) => t.after(cleanUp) });
    assert.deepEqual(
      people.flatMap((person) => person.faults),
      [],
    );
  });
}

export function chat(text, more) {
  return { type: "chat", text, ...more };
}
