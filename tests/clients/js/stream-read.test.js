import assert from "node:assert/strict";
import { once } from "node:events";

import { BINARY, serverTest } from "./server.js";
import { by, catchUp, Follower, said, Thread } from "./thread.js";

serverTest("catching up gives each entry with its author", async (server) => {
  const { ada } = server;
  const scout = await server.addBot("scout");
  const thread = await Thread.create(server);
  await thread.post(ada, "Ready?");
  await thread.post(scout, "Ready.");

  assert.deepEqual(said(await thread.read(ada)), [...by(ada, "Ready?"), ...by(scout, "Ready.")]);
});

serverTest("catching up goes on across several responses", async (server, t) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  const texts = Array.from({ length: 5000 }, (_, index) => `${index}`);
  for (let start = 0; start < texts.length; start += 1000) {
    await thread.post(ada, ...texts.slice(start, start + 1000));
  }
  const spy = t.mock.fn(fetch);

  const entries = await thread.read(ada, { fetch: spy });

  const first = await spy.mock.calls[0].result;
  assert.equal(first.headers.has("Stream-Up-To-Date"), false);
  assert.deepEqual(said(entries), by(ada, ...texts));
});

serverTest("HEAD gives the offset that the next entry follows", async (server) => {
  const { ada } = server;
  const thread = await Thread.create(server);
  await thread.post(ada, "before");

  const head = await (await thread.connect(ada)).head();
  await thread.post(ada, "after");

  assert.equal(head.contentType, "application/json");
  assert.deepEqual(said(await thread.read(ada, { offset: head.offset })), by(ada, "after"));
});

serverTest("the workspace's stream holds what its reader may see", async (server) => {
  const { ada } = server;
  const scout = await server.addBot("scout");
  await (await Thread.create(server)).post(scout, "open");
  await (await Thread.create(server, { private: true })).post(ada, "private");

  const chatsFor = async (reader) => {
    const entries = await catchUp(`${server.workspaceUrl}/stream`, reader);
    return said(entries.filter((entry) => entry.payload.type === "chat"));
  };

  assert.deepEqual(await chatsFor(ada), [...by(scout, "open"), ...by(ada, "private")]);
  assert.deepEqual(await chatsFor(scout), by(scout, "open"));
});

for (const live of ["long-poll", "sse"]) {
  serverTest(`${live}: a follower gets entries as they are written`, async (server, t) => {
    const { ada } = server;
    const scout = await server.addBot("scout");
    const thread = await Thread.create(server);
    const follower = await Follower.open(t, thread.url, ada, { live });

    await thread.post(ada, "Ready?");
    assert.deepEqual(said(await follower.untilText("Ready?")), by(ada, "Ready?"));

    // These lines would end the event, and forge another, if they were sent as they are.
    const awkward = "Prêt ✓\n\nevent: control\r\ndata: {}";
    await thread.post(scout, awkward);
    assert.deepEqual(said(await follower.untilText(awkward)), by(scout, awkward));
  });

  serverTest(`${live}: a reader that comes back gets what it missed, once`, async (server, t) => {
    const { ada } = server;
    const thread = await Thread.create(server);
    const first = await Follower.open(t, thread.url, ada, { live });
    await thread.post(ada, "1", "2", "3", "4", "5");
    await first.untilText("5");
    first.leave();

    await thread.post(ada, "6", "7", "8");
    const second = await Follower.open(t, thread.url, ada, { live, offset: first.offset });
    assert.deepEqual(said(await second.untilText("8")), by(ada, "6", "7", "8"));

    // A repeat would arrive before this one.
    await thread.post(ada, "9");
    assert.deepEqual(said(await second.untilText("9")), by(ada, "9"));
  });

  serverTest(`${live}: a follower goes on after the server restarts`, async (server, t) => {
    const { ada } = server;
    const thread = await Thread.create(server);
    const follower = await Follower.open(t, thread.url, ada, { live });
    await thread.post(ada, "before");
    await follower.untilText("before");

    await server.restart();
    await thread.post(ada, "after");

    assert.deepEqual(said(await follower.untilText("after")), by(ada, "after"));
  });
}

serverTest("a follower sees an agent's run, from its start to its handover", async (server, t) => {
  const { ada } = server;
  const parent = await Thread.create(server);
  const inParent = await Follower.open(t, parent.url, ada, { live: "sse" });

  // The agent waits for a line of input, so its first message is read while it is still running.
  const script = '"$0" thread post "$BYLINE_THREAD" Working >/dev/null; read -r _; echo Done';
  const run = server.command(ada, ["run", "--thread", parent.id, "--", "sh", "-c", script, BINARY]);
  const exited = once(run, "exit");

  const started = (await inParent.until((entry) => entry.payload.childThreadId)).at(-1);
  const { childThreadId, runId } = started.payload;
  const child = new Thread(server, childThreadId);
  const inChild = await Follower.open(t, child.url, ada, { live: "sse" });
  const working = (await inChild.untilText("Working")).at(-1);
  assert.equal(working.authorId, ada.id);
  assert.deepEqual(working.via, { kind: "run", id: runId });

  run.stdin.end("\n");
  const [finished, report] = await inParent.until((entry) => entry.payload.handover);
  const { items: members } = await server.call(ada, "members");
  const system = members.find((member) => member.kind === "system");
  assert.equal(finished.payload.type, "signal.thread.child_finished");
  assert.equal(finished.authorId, system.id);
  assert.deepEqual(said([report]), by(system, "Done"));
  assert.equal(report.actingFor, ada.id);
  assert.deepEqual(report.payload.handover, { childThreadId, runId, status: "completed" });
  assert.deepEqual(await exited, [0, null]);
});
