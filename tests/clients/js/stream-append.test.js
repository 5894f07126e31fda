import assert from "node:assert/strict";

import { DurableStream, IdempotentProducer, StaleEpochError } from "@durable-streams/client";

import { serverTest } from "./server.js";
import { by, chat, said, Thread } from "./thread.js";

const message = (text) => JSON.stringify(chat(text));

/** Gives a function that sends texts as a producer, and throws what the producer only reports. */
async function producer(thread, author, options = {}) {
  const errors = [];
  const onError = (error) => errors.push(error);
  const handle = await thread.connect(author);
  const sender = new IdempotentProducer(handle, "importer", { ...options, onError });
  return async (...texts) => {
    texts.forEach((text) => sender.append(message(text)));
    await sender.flush();
    if (errors.length > 0) {
      throw errors.shift();
    }
  };
}

serverTest("an append is stamped with its caller", async (server) => {
  const { ada } = server;
  const scout = await server.addBot("scout");
  const thread = await Thread.create(server);

  await (await thread.connect(ada)).append(message("Ready?"));
  await (await thread.connect(scout)).append(message("Ready."));

  assert.deepEqual(said(await thread.read(ada)), [...by(ada, "Ready?"), ...by(scout, "Ready.")]);
});

serverTest("appends that the client batches become an entry each, in order", async (server, t) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const spy = t.mock.fn(fetch);
  const handle = await thread.connect(ada, { fetch: spy });
  const texts = ["1", "2", "3", "4", "5"];

  await Promise.all(texts.map((text) => handle.append(message(text))));

  const posts = spy.mock.calls.filter((call) => call.arguments[1].method === "POST");
  assert.ok(posts.length < texts.length);
  assert.deepEqual(said(await thread.read(ada)), by(ada, ...texts));
});

serverTest("a producer's pipelined requests are stored in order", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const send = await producer(thread, ada, { maxBatchBytes: 1, maxInFlight: 5 });
  const texts = Array.from({ length: 30 }, (_, index) => `${index}`);

  await send(...texts);

  assert.deepEqual(said(await thread.read(ada)), by(ada, ...texts));
});

serverTest("a producer's retry is stored once, even after a crash", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const statuses = [];
  const loseFirstAnswer = async (url, init) => {
    if (statuses.length === 0) {
      statuses.push((await fetch(url, init)).status);
      await server.restart("SIGKILL");
    }
    const response = await fetch(url, init);
    statuses.push(response.status);
    return response;
  };
  const send = await producer(thread, ada, { fetch: loseFirstAnswer });

  await send("1", "2");
  await send("3");

  assert.deepEqual(statuses, [200, 204, 200]);
  assert.deepEqual(said(await thread.read(ada)), by(ada, "1", "2", "3"));
});

serverTest("a newer epoch fences the older one", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const older = await producer(thread, ada, { epoch: 0 });
  const newer = await producer(thread, ada, { epoch: 1 });
  await older("older");
  await newer("newer");

  await assert.rejects(older("too late"), new StaleEpochError(1));

  assert.deepEqual(said(await thread.read(ada)), by(ada, "older", "newer"));
});

serverTest("a producer cannot fence another author's", async (server) => {
  const { ada } = server;
  const scout = await server.addBot("scout");
  const thread = await Thread.create(server);
  const asScout = await producer(thread, scout, { epoch: 9 });
  const asAda = await producer(thread, ada, { epoch: 0 });

  await asScout("first");
  await asAda("second");

  assert.deepEqual(said(await thread.read(ada)), [...by(scout, "first"), ...by(ada, "second")]);
});

serverTest("a runtime fact is refused, with its tier", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const handle = await thread.connect(ada);

  await assert.rejects(handle.append('{"type": "signal.dispatch.completed"}'), (error) => {
    assert.equal(error.status, 403);
    assert.equal(JSON.parse(error.text).tier, "runtime_fact");
    return true;
  });

  assert.deepEqual(await thread.read(ada), []);
});

serverTest("creating or deleting a stream answers 405", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  await thread.post(ada, "kept");
  const options = { url: thread.url, headers: ada.headers, contentType: "application/json" };

  await assert.rejects(DurableStream.create(options), { status: 405 });
  await assert.rejects(DurableStream.delete(options), { status: 405 });

  assert.deepEqual(said(await thread.read(ada)), by(ada, "kept"));
});
