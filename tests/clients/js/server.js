// A real `byline serve` for each test, with a data folder and a loopback port of its own.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const DEBUG_BINARY = fileURLToPath(new URL("../../../target/debug/byline", import.meta.url));
export const BINARY = resolve(process.env.BYLINE_BIN ?? DEBUG_BINARY);

const LISTENING = "Byline is listening on ";
const TIMEOUT_MS = 60_000;

// The developer's own settings could point a test at a real server or database.
const ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("BYLINE_")),
);

/** Declares a test whose body gets a fresh server. */
export function serverTest(name, body) {
  test(name, { timeout: TIMEOUT_MS }, async (t) => {
    const server = new Server(await mkdtemp(join(tmpdir(), "byline-")));
    t.after(() => server.destroy());
    await server.init();
    await server.start();
    await body(server, t);
  });
}

function member(id, key, keyId) {
  return { id, key, keyId, headers: { Authorization: `Bearer ${key}` } };
}

/** Serves workspace `main`, whose owner is `ada`. */
class Server {
  #data;
  #address = "127.0.0.1:0";
  #process;
  #commands = [];

  constructor(data) {
    this.#data = data;
  }

  get url() {
    return `http://${this.#address}`;
  }

  get workspaceUrl() {
    return `${this.url}/api/v1/workspaces/main`;
  }

  async init() {
    const args = ["admin", "init", "--data", this.#data, "--owner", "ada", "--json"];
    const options = { cwd: this.#data, env: ENVIRONMENT };
    const { stdout } = await promisify(execFile)(BINARY, args, options);
    const { id, key } = JSON.parse(stdout);
    this.ada = member(id, key);
  }

  /** Starts on a free port the first time, and on the same one after that. */
  async start() {
    const args = ["serve", "--data", this.#data, "--listen", this.#address, "--rate-limit", "0"];
    this.#process = spawn(BINARY, args, {
      cwd: this.#data,
      env: { ...ENVIRONMENT, BYLINE_LOG: "warn" },
      stdio: ["ignore", "pipe", "inherit"],
    });
    for await (const line of createInterface({ input: this.#process.stdout })) {
      if (line.startsWith(LISTENING)) {
        this.#address = new URL(line.slice(LISTENING.length)).host;
        return;
      }
    }
    throw new Error("byline serve ended before it listened");
  }

  async restart(signal = "SIGTERM") {
    await end(this.#process, signal);
    await this.start();
  }

  async destroy() {
    for (const child of [...this.#commands, this.#process].filter(Boolean)) {
      await end(child, "SIGKILL");
    }
    await rm(this.#data, { recursive: true });
  }

  /** Calls a route under the workspace: a POST if there is a body, and otherwise a GET. */
  async call(caller, path, body) {
    const response = await fetch(`${this.workspaceUrl}/${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...caller.headers, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) {
      throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    }
    return response.json();
  }

  /** Makes an outside bot, for tests that need a second author. */
  async addBot(name) {
    const { id } = await this.call(this.ada, "bots", { name });
    const made = await this.call(this.ada, `bots/${id}/keys`, { name: "tests" });
    return member(id, made.key, made.id);
  }

  async revokeKey(bot) {
    const options = { method: "DELETE", headers: this.ada.headers };
    const response = await fetch(`${this.workspaceUrl}/keys/${bot.keyId}`, options);
    if (!response.ok) {
      throw new Error(`revoking answered ${response.status}: ${await response.text()}`);
    }
  }

  /** The environment for one of the user's commands. Its home holds no saved login. */
  environment(caller) {
    return {
      ...ENVIRONMENT,
      HOME: this.#data,
      XDG_CONFIG_HOME: this.#data,
      BYLINE_URL: this.url,
      BYLINE_WORKSPACE: "main",
      ...(caller.key && { BYLINE_TOKEN: caller.key }),
    };
  }

  /** Starts one of the user's commands against this server. It ends with the test. */
  command(caller, args) {
    const child = spawn(BINARY, args, {
      env: this.environment(caller),
      stdio: ["pipe", "ignore", "inherit"],
    });
    this.#commands.push(child);
    return child;
  }
}

async function end(child, signal) {
  if (child.exitCode === null && child.signalCode === null) {
    child.kill(signal);
    await once(child, "exit");
  }
}
