import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

import { listen } from "./loopback.js";

/** Starts an OpenAI-style server that gives each answer to `write`, and gives its address. */
export async function modelServer(stage, write) {
  const server = createServer((request, response) => {
    // Byline also asks for the window, in the places where other servers tell it.
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") {
      response.writeHead(404).end();
      return;
    }
    const answer = new Answer(response);
    json(request).then(
      (prompt) => write(Object.assign(answer, { prompt, headers: request.headers })),
      () => response.destroy(),
    );
  });
  return `http://127.0.0.1:${await listen(stage, server)}/v1`;
}

/** A model whose every answer a test writes, piece by piece. */
export class ScriptedModel {
  #events = new EventEmitter();
  #answers = on(this.#events, "asked");

  /** Starts a model, and makes a hosted bot that uses it. */
  static async behindBot(stage, owner, name, settings) {
    const model = new ScriptedModel();
    const baseUrl = await modelServer(stage, (answer) => {
      return answer.isForTest ? answer.passTest() : model.#events.emit("asked", answer);
    });
    await owner.call("POST", "/models", { name, api: "openai", baseUrl, model: "scripted" });
    await owner.call("POST", "/bots", { name, model: name, ...settings });
    return model;
  }

  /** Waits until the bot asks, and gives the answer to write. */
  async asked() {
    const [answer] = (await this.#answers.next()).value;
    return answer;
  }
}

class Answer {
  #response;

  constructor(response) {
    this.#response = response;
    this.hungUp = once(response, "close");
  }

  /** The text of the prompt's messages in one role, line by line. */
  lines(role) {
    return this.#parts(role).flatMap(({ text }) => text?.split("\n") ?? []);
  }

  /** The bytes of each image in the prompt. */
  images() {
    const urls = this.#parts("user").flatMap((part) => part.image_url?.url ?? []);
    return urls.map((url) => Buffer.from(url.split(",")[1], "base64"));
  }

  /** A model's test offers one tool of its own, and then shows an image with no tools. */
  get isForTest() {
    const { tools } = this.prompt;
    return tools ? tools[0].function.name === "get_code" : this.images().length > 0;
  }

  passTest(usage) {
    const [result] = this.lines("tool");
    if (this.prompt.tools && !result) {
      this.callTool("get_code", {}, usage);
    } else {
      this.end(result ?? "Yellow and green.", usage);
    }
  }

  write(content) {
    this.#send({ content });
  }

  end(content, usage) {
    this.#send({ content }, "stop", usage);
  }

  /** Ends it as a server does that has stopped the model. */
  cut(content, reason) {
    this.#send({ content }, reason);
  }

  callTool(name, input, usage) {
    const call = { name, arguments: JSON.stringify(input) };
    const calls = [{ index: 0, id: `call-${name}`, type: "function", function: call }];
    this.#send({ tool_calls: calls }, "tool_calls", usage);
  }

  refuse(status, message) {
    this.#response.writeHead(status, { "Content-Type": "application/json" });
    this.#response.end(JSON.stringify({ error: { message } }));
  }

  #parts(role) {
    return this.prompt.messages
      .filter((message) => message.role === role)
      .flatMap(({ content }) => (typeof content === "string" ? { text: content } : content));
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
