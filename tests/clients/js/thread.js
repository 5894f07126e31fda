// A thread, seen through the official Durable Streams client.

import { EventEmitter, on, once } from "node:events";

import { DurableStream, stream } from "@durable-streams/client";

export const chat = (text) => ({ type: "chat", text });

/** Who said what, in a form that compares well. */
export const said = (entries) => entries.map((entry) => [entry.authorId, entry.payload.text]);

/** What `said` gives if `author` wrote these texts. */
export const by = (author, ...texts) => texts.map((text) => [author.id, text]);

export class Thread {
  #server;

  static async create(server, fields = {}) {
    const { id } = await server.call(server.ada, "threads", { title: "Launch", ...fields });
    return new Thread(server, id);
  }

  constructor(server, id) {
    this.#server = server;
    this.id = id;
    this.url = `${server.workspaceUrl}/threads/${id}/stream`;
  }

  /** Writes through the entries route, so that a test of reading rests on no stream append. */
  post(author, ...texts) {
    return this.#server.call(author, `threads/${this.id}/entries`, texts.map(chat));
  }

  /** Posts one message with these files, which are given by name. */
  async postFiles(author, files) {
    const [path, attachments] = [`threads/${this.id}`, []];
    for (const [name, body] of Object.entries(files)) {
      const url = `${this.#server.workspaceUrl}/${path}/attachments?name=${name}`;
      const response = await fetch(url, { method: "POST", headers: author.headers, body });
      attachments.push((await response.json()).id);
    }
    return this.#server.call(author, `${path}/entries`, { ...chat("Attached."), attachments });
  }

  connect(caller, options = {}) {
    return DurableStream.connect({ url: this.url, headers: caller.headers, ...options });
  }

  read(caller, options) {
    return catchUp(this.url, caller, options);
  }
}

export async function catchUp(url, caller, options = {}) {
  // With `live: false` the client stops after one response, whether or not it is up to date.
  const response = await stream({ url, headers: caller.headers, ...options });
  const entries = await response.json();
  response.cancel();
  return entries;
}

/** A live reader, which keeps the offset that a program would save. */
export class Follower {
  #events = new EventEmitter();
  #batches = on(this.#events, "batch");
  #wentLive = once(this.#events, "live");
  #unread = [];

  /** Resolves once the client has caught up and asked for the live mode. */
  static async open(t, url, caller, options) {
    const follower = new Follower();
    await follower.#subscribe(url, caller, options);
    t.after(follower.leave);
    await follower.#wentLive;
    return follower;
  }

  async #subscribe(url, caller, options) {
    const watchedFetch = (address, init) => {
      if (new URL(address).searchParams.get("live") === options.live) {
        this.#events.emit("live");
      }
      return fetch(address, init);
    };
    const response = await stream({
      url,
      headers: caller.headers,
      fetch: watchedFetch,
      ...options,
    });
    this.leave = response.subscribeJson((batch) => void this.#events.emit("batch", batch));
    response.closed.catch((error) => this.#events.emit("error", error));
  }

  /** Waits for the next entries, up to and including the first that matches. */
  async until(matches) {
    while (!this.#unread.some(matches)) {
      const [batch] = (await this.#batches.next()).value;
      this.#unread.push(...batch.items);
      this.offset = batch.offset;
    }
    return this.#unread.splice(0, this.#unread.findIndex(matches) + 1);
  }

  untilText(text) {
    return this.until((entry) => entry.payload.text === text);
  }
}
