import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/** Has an HTTP server listen on a free port until the scene ends, and gives the port. */
export async function listen({ after }, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** A free port below those that the system hands out, which none takes while its server is down. */
export async function lastingPort() {
  const port = randomInt(21_000, 32_000);
  const probe = createServer();
  try {
    await once(probe.listen(port, "127.0.0.1"), "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") {
      return lastingPort();
    }
    throw error;
  }
  await once(probe.close(), "close");
  return port;
}
