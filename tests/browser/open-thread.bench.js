// Prints how long a thread of 100,000 entries takes to open, against one of 1,000.
//
//   BYLINE_BIN=target/release/byline node tests/browser/open-thread.bench.js

import { setTimeout as pause } from "node:timers/promises";
import { launch } from "./stage/chromium.js";
import { Person } from "./stage/person.js";
import { Server } from "./stage/server.js";

const SIZES = [1000, 100_000];
const BATCH = 1000;
const ROUNDS = 15;

/** A thread whose messages are all someone else's, and whose last page is like any other's. */
async function fill(writer, size) {
  const thread = await writer.call("POST", "/threads", { title: `${size} entries` });
  for (let done = 0; done < size; done += BATCH) {
    const batch = Array.from({ length: BATCH }, (_, index) => {
      return { type: "chat", text: `Message ${done + index} has **a few** words, and \`code\`.` };
    });
    await writer.post(thread, batch);
  }
  return thread;
}

async function waitForWorkers({ url }) {
  const lagging = /^byline_worker_lag_entries\S* [1-9]/m;
  do {
    await pause(2000);
  } while (lagging.test(await (await fetch(`${url}/metrics`)).text()));
}

/** Runs in the page: the time at which a frame with the messages has been painted. */
function whenPainted() {
  return new Promise(function look(resolve) {
    requestAnimationFrame(() => {
      if (document.querySelector('[role="log"] article')) {
        setTimeout(() => resolve(performance.now()));
      } else {
        look(resolve);
      }
    });
  });
}

/** From a click in the sidebar. */
async function timeClick(reader, thread) {
  await reader.visit("/inbox");
  await reader.sees("Nothing is waiting");
  const link = reader.page.locator(`a[href$="${thread.id}"]`);
  return link.evaluate(async (element) => {
    const start = performance.now();
    element.click();
    return (await window.whenPainted()) - start;
  });
}

/** From the start of loading the thread's address. */
async function timeLoad(reader, thread) {
  await reader.visit(`/threads/${thread.id}`);
  return reader.page.evaluate(() => window.firstPaint);
}

function summary(times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  const median = sorted[(sorted.length - 1) / 2];
  return { median, text: `${median} ms (${sorted[0]} to ${sorted.at(-1)})` };
}

const browser = await launch();
const server = await Server.start();
try {
  const writer = await Person.arrive(browser, server, "writer");
  await writer.join(server.ownerLink);
  await writer.page.close();
  const threads = [];
  for (const size of SIZES) {
    threads.push(await fill(writer, size));
  }
  await waitForWorkers(server);
  const reader = await Person.arrive(browser, server, "reader");
  await reader.join((await writer.call("POST", "/invites", { role: "member" })).url);
  await reader.joinThreads(...threads);
  await reader.context.addInitScript(`
    window.whenPainted = ${whenPainted};
    window.firstPaint = location.pathname.includes("/threads/") && whenPainted();`);

  for (const [way, time] of Object.entries({
    "By a click": timeClick,
    "By its address": timeLoad,
  })) {
    const times = threads.map(() => []);
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const [index, thread] of threads.entries()) {
        times[index].push(await time(reader, thread));
      }
    }
    const [short, long] = times.map(summary);
    const ratio = (long.median / short.median).toFixed(2);
    console.log(`${way}: 1,000 entries ${short.text}, 100,000 ${long.text}, ratio ${ratio}`);
  }
} finally {
  await browser.close();
  await server.close();
}
