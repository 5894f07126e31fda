/**
 * Writes to this address reach the server, and their answers are lost.
 * @returns A function that ends the loss.
 */
export async function loseAnswers(person, address, { times = Infinity } = {}) {
  person.expectFailedRequests("net::ERR_");
  let left = times;
  await person.context.route(address, async (route) => {
    if (route.request().method() === "GET" || left === 0) {
      return route.fallback();
    }
    left -= 1;
    // The browser's own client would keep a cookie from the answer.
    const request = route.request();
    const [method, body] = [request.method(), request.postDataBuffer()];
    const response = await fetch(request.url(), {
      method,
      body,
      headers: await request.allHeaders(),
    });
    await response.arrayBuffer();
    return route.abort();
  });
  return () => void (left = 0);
}

/** The next such write reaches the server, and its answer is lost. */
export function loseAnswer(person, address) {
  return loseAnswers(person, address, { times: 1 });
}

/** The writes that a person's browser sends to this address from now on. */
export function watchWrites(person, address) {
  const writes = [];
  person.context.on("request", (request) => {
    if (request.method() !== "GET" && address.test(request.url())) {
      writes.push(request);
    }
  });
  return writes;
}

/**
 * Watches what a person's browser reads from the API, but for the stream.
 * @returns A function that gives the paths read since it was last called, sorted.
 */
export function watchReads(person) {
  const paths = [];
  person.context.on("request", (request) => {
    const [, path] = request.url().split("/api/v1/workspaces/main");
    if (request.method() === "GET" && path && !path.startsWith("/stream")) {
      paths.push(path);
    }
  });
  return () => paths.splice(0).sort();
}

/** The answer to the next read of this address is lost. */
export function loseRead(person, address) {
  person.expectFailedRequests("net::ERR_");
  return person.context.route(address, (route) => route.abort(), { times: 1 });
}

/**
 * Keeps writes to this address from the server for now.
 * @returns A promise of the first one's being held, and a function that lets them all go.
 */
export async function holdWrites(person, address) {
  const [first, held] = [Promise.withResolvers(), Promise.withResolvers()];
  await person.context.route(address, async (route) => {
    if (route.request().method() !== "GET") {
      first.resolve();
      await held.promise;
    }
    return route.fallback();
  });
  return { isHeld: first.promise, letGo: held.resolve };
}
