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
