/** Makes an outside bot that `keeper` keeps, and gives its id and a key. */
export async function outsideBot(keeper, name) {
  const { id } = await keeper.call("POST", "/bots", { name, writePolicy: "direct" });
  const { key } = await keeper.call("POST", `/bots/${id}/keys`, { name: "tests" });
  return { id, key };
}

/** Runs a shell script under `byline run`. */
export function runScript(server, key, thread, title, script, ...args) {
  const command = ["sh", "-c", script, "sh", ...args];
  return server.command(key, ["run", "--thread", thread.id, "--title", title, "--", ...command]);
}
