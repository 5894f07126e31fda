import assert from "node:assert/strict";

import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";

import { Agent, NOBODY, overHttp, overStdio, startUpError } from "./mcp.js";
import { serverTest } from "./server.js";
import { by, said, Thread } from "./thread.js";

const RUNBOOK = "# Runbook\n\nDeploy on Monday.\n\nThe port is 8080.\n";
const NEW_PORT = [{ old: "8080", new: "9090" }];
// One grey pixel.
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGOoAAAAegB5s2G1ewAAAABJRU5ErkJggg==";

function createRunbook(server, fields = {}) {
  const runbook = { kind: "doc", name: "Runbook", content: RUNBOOK, ...fields };
  return server.call(server.ada, "artifacts", runbook);
}

for (const [way, transport] of Object.entries({ HTTP: overHttp, stdio: overStdio })) {
  const agentTest = (name, body) =>
    serverTest(`over ${way}, ${name}`, async (server, t) => {
      const scribe = await server.addBot("scribe");
      await body(server, scribe, await Agent.connect(t, transport(server, scribe)));
    });

  agentTest("the tools are listed, and say which only read", async (server, scribe, agent) => {
    const { tools } = await agent.client.listTools();

    const named = (readOnly) =>
      tools.filter((tool) => tool.annotations.readOnlyHint === readOnly).map((tool) => tool.name);
    assert.deepEqual(named(true).sort(), [
      "list_artifacts",
      "list_threads",
      "read_artifact",
      "read_attachment",
      "read_recent",
      "read_thread",
      "search",
    ]);
    assert.deepEqual(named(false).sort(), [
      "create_artifact",
      "create_thread",
      "delegate_task",
      "draft_rule",
      "edit_artifact",
      "post_message",
      "run_command",
    ]);
    assert.ok(tools.every((tool) => tool.description));
  });

  agentTest("tools that only add are not marked destructive", async (server, scribe, agent) => {
    const { tools } = await agent.client.listTools();

    // A hint that is left out counts as true.
    const destructive = tools.filter((tool) => tool.annotations.destructiveHint !== false);
    assert.deepEqual(destructive.map((tool) => tool.name).sort(), [
      "delegate_task",
      "edit_artifact",
      "run_command",
    ]);
  });

  agentTest("only an unknown tool is a protocol error", async (server, scribe, agent) => {
    await assert.rejects(agent.client.callTool({ name: "make_tea", arguments: {} }), {
      code: ErrorCode.InvalidParams,
      message: /make_tea/,
    });

    assert.match(await agent.refusal("read_recent", { since: "last week" }), /a span such as/);
  });

  agentTest("a thread is made, and names and spans are taken", async (server, scribe, agent) => {
    await createRunbook(server);

    const { id } = await agent.call("create_thread", { title: "Release" });
    await agent.call("post_message", { threadId: "Release", text: "Ready." });

    assert.deepEqual(said(await new Thread(server, id).read(server.ada)).at(-1), [
      scribe.id,
      "Ready.",
    ]);
    assert.equal((await agent.call("read_artifact", { artifactId: "Runbook" })).content, RUNBOOK);
    const recent = async (since) => JSON.stringify(await agent.call("read_recent", { since }));
    assert.match(await recent("7d"), /Ready\./);
    assert.doesNotMatch(await recent("2999-01-01"), /Ready\./);
  });

  agentTest("a title must name one thread that is readable", async (server, scribe, agent) => {
    const read = (threadId) => agent.refusal("read_thread", { threadId });
    const absent = await read("Board");
    await Thread.create(server, { title: "Board", private: true });
    const twins = [await Thread.create(server), await Thread.create(server)];

    assert.equal(await read("Board"), absent);
    const reason = await read("Launch");
    assert.ok(
      twins.every((thread) => reason.includes(thread.id)),
      reason,
    );
  });

  agentTest("an accepted proposal keeps a person's later edit", async (server, scribe, agent) => {
    const { ada } = server;
    const { id } = await createRunbook(server);
    const read = await agent.call("read_artifact", { artifactId: id });
    assert.equal(read.content, RUNBOOK);

    const change = { artifactId: id, baseVersion: read.version, edits: NEW_PORT };
    const { outcome, proposalId } = await agent.call("edit_artifact", change);
    assert.equal(outcome, "proposed");
    assert.equal((await server.call(ada, `artifacts/${id}`)).content, RUNBOOK);

    const edits = [{ old: "Monday", new: "Friday" }];
    await server.call(ada, `artifacts/${id}/edits`, { baseVersion: read.version, edits });
    await server.call(ada, `proposals/${proposalId}/accept`, {});

    const { items } = await server.call(ada, `artifacts/${id}/blame`);
    assert.deepEqual(
      items.map((span) => [span.lines, span.version, span.authorId, span.acceptedBy]),
      [
        [["# Runbook", ""], 1, ada.id, undefined],
        [["Deploy on Friday."], 2, ada.id, undefined],
        [[""], 1, ada.id, undefined],
        [["The port is 9090."], 3, scribe.id, ada.id],
      ],
    );
  });

  agentTest("a message is stamped as the bot's", async (server, scribe, agent) => {
    const thread = await Thread.create(server);

    await agent.call("post_message", { threadId: thread.id, text: "Ready." });

    assert.deepEqual(said(await thread.read(server.ada)), by(scribe, "Ready."));
  });

  agentTest("a message's files are read, an image as an image", async (server, scribe, agent) => {
    const thread = await Thread.create(server);
    const files = { "server.log": "Out of disk.\n", "screen.png": Buffer.from(PNG, "base64") };
    await thread.postFiles(server.ada, files);

    const { items } = await agent.call("read_thread", { threadId: thread.id });
    const [log, screen] = items[0].attachments;
    const { text } = await agent.call("read_attachment", { attachmentId: log.id });
    const { content, structuredContent } = await agent.client.callTool({
      name: "read_attachment",
      arguments: { attachmentId: screen.id },
    });

    assert.deepEqual([log.name, screen.name], Object.keys(files));
    assert.equal(text, files["server.log"]);
    const images = content.filter((block) => block.type === "image");
    assert.deepEqual(images, [{ type: "image", mimeType: "image/png", data: PNG }]);
    const rest = [structuredContent, ...content.filter((block) => block.type !== "image")];
    assert.ok(!JSON.stringify(rest).includes(PNG), "the image is also sent as text");
  });

  agentTest("a private document is absent until it is granted", async (server, scribe, agent) => {
    const { id } = await createRunbook(server, { private: true });
    const change = { artifactId: id, baseVersion: 1, edits: NEW_PORT };
    const unused = id.replace(/.$/, (last) => (last === "0" ? "1" : "0"));

    const reason = await agent.refusal("read_artifact", { artifactId: id });
    assert.match(reason, /you may not see it/);
    assert.equal(await agent.refusal("read_artifact", { artifactId: unused }), reason);
    assert.equal(await agent.refusal("edit_artifact", change), reason);
    assert.deepEqual((await agent.call("list_artifacts", {})).items, []);
    assert.deepEqual((await agent.call("search", { query: "deploy" })).items, []);

    const grant = { resourceId: id, principalId: scribe.id, level: "viewer" };
    await server.call(server.ada, "grants", grant);
    assert.equal((await agent.call("read_artifact", { artifactId: id })).content, RUNBOOK);
    assert.match(await agent.refusal("edit_artifact", change), /your grant here is viewer/);
  });
}

serverTest("over HTTP, connecting with no key fails", async (server, t) => {
  await assert.rejects(Agent.connect(t, overHttp(server, NOBODY)), { code: 401 });
});

serverTest("over HTTP, a page on another origin is refused, even with a key", async (server, t) => {
  const from = (Origin) => overHttp(server, { headers: { ...server.ada.headers, Origin } });

  await assert.rejects(Agent.connect(t, from("https://elsewhere.example")), { code: 403 });
  await assert.rejects(Agent.connect(t, from("null")), { code: 403 });
  const agent = await Agent.connect(t, from(server.url));
  assert.deepEqual((await agent.call("list_artifacts", {})).items, []);
});

serverTest("over HTTP, a revoked key fails, even once connected", async (server, t) => {
  const scribe = await server.addBot("scribe");
  const agent = await Agent.connect(t, overHttp(server, scribe));

  await server.revokeKey(scribe);

  await assert.rejects(agent.call("list_artifacts", {}), { code: 401 });
  await assert.rejects(Agent.connect(t, overHttp(server, scribe)), { code: 401 });
});

serverTest("over stdio, starting with no key fails and says why", async (server, t) => {
  assert.match(await startUpError(t, overStdio(server, NOBODY)), /BYLINE_TOKEN/);
});

serverTest("over stdio, a revoked key fails, even once connected", async (server, t) => {
  const scribe = await server.addBot("scribe");
  const agent = await Agent.connect(t, overStdio(server, scribe));

  await server.revokeKey(scribe);

  assert.match(await agent.refusal("list_artifacts", {}), /revoked/);
  assert.match(await startUpError(t, overStdio(server, scribe)), /revoked/);
});
