import { chat } from "./scene.js";

/** Fills a new thread with numbered messages, and only then opens it. */
export async function openLongThread(person, length) {
  const thread = await person.call("POST", "/threads", { title: "Long" });
  const texts = Array.from({ length }, (_, index) => `message ${index}.`);
  await person.post(
    thread,
    texts.map((text) => chat(text)),
  );
  await person.open(thread);
  return { thread, texts };
}

/** A channel that the first has made and the others have joined, or been let into. */
export async function channelOf([maker, ...others], title, settings = {}) {
  const thread = await maker.call("POST", "/threads", { title, ...settings });
  for (const other of others) {
    await (settings.private ? grant(maker, thread, other) : other.joinThreads(thread));
  }
  return thread;
}

export function grant(editor, thing, { id }, level = "editor") {
  return editor.call("POST", "/grants", { resourceId: thing.id, principalId: id, level });
}
