import { execFileSync, spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { buffer, json } from "node:stream/consumers";
import { test } from "node:test";
import { listen } from "./loopback.js";
import { scene } from "./scene.js";

const probe = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "true"]);

/** A scene that needs a sandbox. Without one it is skipped, or fails if CI is set. */
export function sandboxScene(name, play) {
  if (probe.status === 0 || process.env.CI) {
    scene(name, play);
  } else {
    test(name, { skip: "bubblewrap is missing, or cannot run here" });
  }
}

/** Defines an environment whose agent is `sh`, so that a task is a script. */
export function shellEnvironment(admin, settings) {
  const agent = { protocol: "command", command: ["sh"] };
  return admin.call("POST", "/environments", { name: "shell", agent, ...settings });
}

/**
 * Serves, on loopback, a repository whose `greeting.txt` has a typing mistake, and Forgejo's API for
 * its pull requests.
 */
export async function repository(stage) {
  const folder = stage.server.scratch("app");
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
  const git = (...args) => execFileSync("git", ["-C", folder, ...args], { env, encoding: "utf8" });
  execFileSync("git", ["init", "--quiet", "--initial-branch=main", folder], { env });
  writeFileSync(`${folder}/greeting.txt`, "helo world\n");
  git("add", ".");
  git("-c", "user.name=ada", "-c", "user.email=ada@example.com", "commit", "--message=Greet");

  const forge = { isDown: false, pulls: [] };

  async function servePulls(request, response) {
    let answer = forge.pulls;
    if (request.method === "POST" && !forge.isDown) {
      const { head, base } = await json(request);
      const html_url = `http://${request.headers.host}/acme/app/pulls/${forge.pulls.length + 1}`;
      answer = { html_url, head: { ref: head, repo_id: 1 }, base: { ref: base, repo_id: 1 } };
      forge.pulls.push(answer);
    }
    response.writeHead(forge.isDown ? 503 : 200).end(JSON.stringify(answer));
  }

  const http = createServer(async (request, response) => {
    if (request.url.startsWith("/api/v1/repos/acme/app/pulls")) {
      return servePulls(request, response);
    }
    const [PATH_INFO, QUERY_STRING] = request.url.replace("/acme/app", "/").split("?");
    const backend = spawn("git", ["http-backend"], {
      env: {
        ...env,
        GIT_PROJECT_ROOT: folder,
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "anyone",
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"],
        PATH_INFO,
        QUERY_STRING,
      },
    });
    request.pipe(backend.stdin);
    const answer = await buffer(backend.stdout);
    const end = answer.indexOf("\r\n\r\n");
    const lines = answer.subarray(0, end).toString().split("\r\n");
    response.writeHead(200, Object.fromEntries(lines.map((line) => line.split(": "))));
    response.end(answer.subarray(end + 4));
  });
  const port = await listen(stage, http);
  return { url: `http://127.0.0.1:${port}/acme/app.git`, git, forge };
}
