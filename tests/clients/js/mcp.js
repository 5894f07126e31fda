// A workspace, seen through the official MCP client.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

import { BINARY } from "./server.js";

/** A caller with no key. */
export const NOBODY = { headers: {} };

export function overHttp(server, caller) {
  const url = new URL(`${server.workspaceUrl}/mcp`);
  return new StreamableHTTPClientTransport(url, { requestInit: { headers: caller.headers } });
}

export function overStdio(server, caller) {
  const env = server.environment(caller);
  return new StdioClientTransport({ command: BINARY, args: ["mcp"], env, stderr: "pipe" });
}

export class Agent {
  /** Connects, until the test ends. */
  static async connect(t, transport) {
    const client = new Client({ name: "tests", version: "1.0.0" });
    t.after(() => client.close());
    await client.connect(transport);
    return new Agent(client);
  }

  constructor(client) {
    this.client = client;
  }

  /** Gives a tool's result, which clients that read only text must get too. */
  async call(name, args) {
    const result = await this.client.callTool({ name, arguments: args });
    assert.ok(!result.isError, result.content[0].text);
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  }

  /** Gives the reason that a model is shown for a call that must fail. */
  async refusal(name, args) {
    const result = await this.client.callTool({ name, arguments: args });
    assert.equal(result.isError, true);
    return result.content[0].text;
  }
}

/** Gives what `byline mcp` printed when it would not start. */
export async function startUpError(t, transport) {
  const printed = text(transport.stderr);
  await assert.rejects(Agent.connect(t, transport));
  return printed;
}
