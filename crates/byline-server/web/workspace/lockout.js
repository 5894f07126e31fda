// A guardrail can forbid an owner all but the way to remove it. Their lists then come back empty,
// which would look like a workspace with nothing in it.

/** @import { Role } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Workspace } from "./workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { el, fill } from "../page/dom.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";

export class Lockout {
  /** The names of the guardrails that keep the signed-in owner from threads. Empty if none does. */
  guardrails = new Live("");

  #api;
  #ownId;
  #role;
  /** @type {Promise<unknown>} Checks take turns, so that an old answer never replaces a newer one. */
  #checking = Promise.resolve();

  /**
   * @param {Api} api
   * @param {string} ownId
   * @param {Live<Role | null>} role
   */
  constructor(api, ownId, role) {
    this.#api = api;
    this.#ownId = ownId;
    this.#role = role;
  }

  check() {
    const read = async () => this.guardrails.set((await this.#find()).join(", "));
    return (this.#checking = this.#checking.then(read).catch(ignoreProblem));
  }

  async #find() {
    const guardrails = this.#role.value === "owner" ? await this.#api.list("/guardrails") : [];
    if (guardrails.length === 0) {
      return [];
    }
    const question = { principalId: this.#ownId, action: "open" };
    const { reasons } = await this.#api.postWithoutRetry("/access/explain", question);
    // The second policy of a guardrail is `guardrail:NAME#2`.
    const refusing = reasons.map(({ policy }) => policy.split("#")[0]);
    return guardrails.map(({ name }) => name).filter((n) => refusing.includes(`guardrail:${n}`));
  }
}

/** @param {Workspace} workspace */
export function lockoutNotice({ api, lockout }) {
  const notice = el("div", { class: "connection", role: "status" });
  const link = el("a", { href: `${paths.settings}/guardrails` }, "Review the guardrails");
  lockout.guardrails.watch((names) => {
    const fact = `A guardrail locks you out of the threads: ${names}. Nothing is lost. `;
    fill(notice, names && el("p", {}, fact, link));
  }, api.lifetime);
  return notice;
}
