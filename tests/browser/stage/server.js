import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { lastingPort } from "./loopback.js";

const BINARY =
  process.env.BYLINE_BIN ?? fileURLToPath(new URL("../../../target/debug/byline", import.meta.url));

/** A real server, with a data folder and a port of its own. */
export class Server {
  #folder;
  #process;
  #commands = [];

  static async start() {
    const server = new Server();
    server.#folder = await mkdtemp(join(tmpdir(), "byline-browser-"));
    const output = await server.#serve(`127.0.0.1:${await lastingPort()}`);
    server.ownerLink = await firstMatch(output, /(http\S+\/join#\S+)/);
    return server;
  }

  async stop() {
    await end(this.#process);
  }

  /** Starts again with the same data, at the same address, and with any further flags. */
  async resume(...flags) {
    await this.#serve(new URL(this.url).host, flags);
  }

  async close() {
    await Promise.all(this.#commands.map(end));
    await this.stop();
    await rm(this.#folder, { recursive: true, force: true });
  }

  /** Calls a route of the workspace, with a key or a token if one is given. */
  async call(token, method, path, body) {
    const headers = { "Content-Type": "application/json" };
    if (token) {
      headers.Authorization = `Bearer ${token}`;
    }
    const url = `${this.url}/api/v1/workspaces/main${path}`;
    return answerOf(await fetch(url, { method, headers, body: JSON.stringify(body) }));
  }

  /** Starts one of the user's commands against this server. */
  command(token, args) {
    const child = this.#spawn(args, { BYLINE_URL: this.url, BYLINE_TOKEN: token });
    child.stdout.resume();
    child.stderr.resume();
    this.#commands.push(child);
    return { exitCode: once(child, "exit").then(([code]) => code) };
  }

  /** A path in the server's own temporary folder. */
  scratch(name) {
    return join(this.#folder, name);
  }

  async #serve(address, flags = []) {
    const data = this.scratch("data");
    this.#process = this.#spawn(["serve", "--data", data, "--listen", address, ...flags]);
    this.#process.stderr.resume();
    await once(this.#process, "spawn");
    const output = createInterface({ input: this.#process.stdout })[Symbol.asyncIterator]();
    this.url = await firstMatch(output, /listening on (\S+)/);
    return output;
  }

  /** Nothing of the developer's own settings or saved login reaches the process. */
  #spawn(args, variables) {
    const env = { PATH: process.env.PATH, HOME: this.#folder, ...variables };
    return spawn(BINARY, args, { cwd: this.#folder, env, stdio: ["ignore", "pipe", "pipe"] });
  }
}

async function answerOf(response) {
  if (!response.ok) {
    throw new Error(`${response.url} answered ${response.status}: ${await response.text()}`);
  }
  return response.status === 204 ? null : response.json();
}

async function firstMatch(lines, pattern) {
  for (let line = await lines.next(); !line.done; line = await lines.next()) {
    const match = pattern.exec(line.value);
    if (match) {
      return match[1];
    }
  }
  throw new Error(`the server ended before it printed ${pattern}`);
}

async function end(child) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill();
    await once(child, "exit");
  }
}
