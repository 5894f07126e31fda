/** @import { Workspace } from "./workspace.js" */
import { ignoreProblem } from "../api/problem.js";

/**
 * Marks, the inbox and lost access are not in the log. A tab is sent hints of them, and asks again
 * whenever it may have missed one.
 * @param {Workspace} workspace
 */
export function keepUp({ api, stream, joined, inbox, lockout }) {
  function catchUp() {
    joined.refresh().catch(ignoreProblem);
    void inbox.refresh();
    void lockout.check();
  }

  stream.access.listen(catchUp);
  stream.resumed.listen(catchUp);
  // A grant that expires, or a guardrail that only admins hear of, sends no hint.
  const onReturn = () => document.hidden || stream.resumed.send();
  document.addEventListener("visibilitychange", onReturn, { signal: api.lifetime });
}
