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
