import { on, once } from "node:events";
import { createServer } from "node:http";

import { listen } from "./loopback.js";

/** An OpenAI-style server whose every answer a test writes, piece by piece. */
export class ScriptedModel {
  #server = createServer();
  #requests = on(this.#server, "request");

  /** Starts a model, and makes a hosted bot that uses it. */
  static async behindBot(stage, owner, name, settings) {
    const model = new ScriptedModel();
    const baseUrl = `http://127.0.0.1:${await listen(stage, model.#server)}/v1`;
    await owner.call("POST", "/models", { name, api: "openai", baseUrl, model: "scripted" });
    await owner.call("POST", "/bots", { name, model: name, ...settings });
    return model;
  }

  /** Waits until the bot asks, and gives the answer to write. */
  async asked() {
    const [request, response] = (await this.#requests.next()).value;
    request.resume();
    return new Answer(response);
  }
}

class Answer {
  #response;

  constructor(response) {
    this.#response = response;
    this.hungUp = once(response, "close");
  }

  write(content) {
    this.#send({ content });
  }

  end(content, usage) {
    this.#send({ content }, "stop", usage);
  }

  callTool(name, input) {
    const call = { name, arguments: JSON.stringify(input) };
    const calls = [{ index: 0, id: `call-${name}`, type: "function", function: call }];
    this.#send({ tool_calls: calls }, "tool_calls");
  }

  refuse(status, message) {
    this.#response.writeHead(status, { "Content-Type": "application/json" });
    this.#response.end(JSON.stringify({ error: { message } }));
  }

  #send(delta, finish = null, usage = undefined) {
    if (!this.#response.headersSent) {
      this.#response.writeHead(200, { "Content-Type": "text/event-stream" });
    }
    const chunk = { choices: [{ index: 0, delta, finish_reason: finish }], usage };
    this.#response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    if (finish) {
      this.#response.end("data: [DONE]\n\n");
    }
  }
}
