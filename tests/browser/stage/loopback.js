import { once } from "node:events";

/** Has an HTTP server listen on a free port until the scene ends, and gives the port. */
export async function listen({ after }, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  return server.address().port;
}
