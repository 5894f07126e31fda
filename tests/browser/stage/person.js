import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

const PATIENCE = Number(process.env.PATIENCE ?? 60_000);
const QUICK_ACTIONS = ["React", "Reply in a side thread", "Reply", "Edit", "Share", "More"];

export const PASSWORD = "correct horse battery";

/** Someone at a browser of their own. */
export class Person {
  /** What went wrong in their pages: console errors, exceptions and CSP violations. */
  faults = [];
  /** A page asks for each decision that may be in its inbox, and a 404 is the no. */
  #expected = [/^Failed to load resource: .*404.* at \S+\/inbox\/ent_\w+$/];

  static async arrive(browser, server, name, options) {
    const person = Object.assign(new Person(), { name, server, isOnPhone: options?.hasTouch });
    person.context = await browser.newContext(options);
    person.context.setDefaultTimeout(PATIENCE);
    await person.#watchForFaults();
    return person;
  }

  /** Until this there is no `page`, so no test can take a blank one for the app's. */
  async openTab() {
    this.page ??= await this.context.newPage();
  }

  /** Closes their tab without being asked, and gives them an empty one. */
  async replaceTab() {
    await this.page.close();
    this.page = await this.context.newPage();
  }

  /** The same person, in another tab of the same browser. */
  async otherTab() {
    const { name, server, context, key, id, isOnPhone } = this;
    const page = await context.newPage();
    return Object.assign(new Person(), { name, server, context, key, id, isOnPhone, page });
  }

  async #watchForFaults() {
    this.context.on("weberror", (error) => this.faults.push(error.error().stack));
    this.context.on("console", (message) => {
      const text = `${message.text()} at ${message.location().url}`;
      if (message.type() === "error" && !this.#expected.some((pattern) => pattern.test(text))) {
        this.faults.push(text);
      }
    });
    await this.context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => {
        console.error(`CSP violation of ${event.violatedDirective}`);
      });
    });
  }

  /** Chromium logs every failed request, so a test names those that it causes on purpose. */
  expectFailedRequests(cause) {
    this.#expected.push(new RegExp(`^Failed to load resource: .*(${cause}).* at `));
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** The entries in the open thread that hold this text. */
  entry(hasText) {
    return this.page.getByRole("log").getByRole("article").filter({ hasText });
  }

  /** The items of the page's lists that hold this text. */
  row(hasText) {
    return this.page.getByRole("main").getByRole("listitem").filter({ hasText });
  }

  /** An entry's byline as it reads, without the time. */
  async bylineOf(text) {
    const byline = this.entry(text).locator(".byline");
    const [all, time] = [await byline.textContent(), await byline.locator("time").textContent()];
    return all.replace(time, "").trim();
  }

  messages() {
    return this.page.getByRole("log").locator(".text").allTextContents();
  }

  async sees(text) {
    await this.page.getByText(text).waitFor();
  }

  async submitCredentials(action, password = PASSWORD) {
    await this.field("Name").fill(this.name);
    await this.field("Password").fill(password);
    await this.button(action).click();
  }

  /** Joins, and makes a key with which a test can act as them outside the browser. */
  async join(link) {
    await this.openTab();
    await this.page.goto(link);
    await this.submitCredentials("Join");
    await this.page.locator(".shell").waitFor();
    await this.#makeKey();
  }

  /** The same, by the request that the page would send. Their browser keeps the cookie. */
  async joinWithoutPage(link) {
    const code = new URL(link).hash.slice(1);
    await this.#postFromBrowser("/join", { code, name: this.name, password: PASSWORD });
    await this.#makeKey();
  }

  async #makeKey() {
    this.key = (await this.#postFromBrowser("/keys", { name: "tests" })).key;
    this.id = (await this.call("GET", "/me")).id;
  }

  async #postFromBrowser(path, data) {
    const { server, context } = this;
    const response = await context.request.post(`${server.url}/api/v1/workspaces/main${path}`, {
      data,
      headers: { Origin: server.url },
      failOnStatusCode: true,
    });
    return response.json();
  }

  call(method, path, body) {
    return this.server.call(this.key, method, path, body);
  }

  post(thread, payloads) {
    return this.call("POST", `/threads/${thread.id}/entries`, payloads);
  }

  /** Loads a page, by its path below the workspace. */
  async visit(path) {
    await this.openTab();
    await this.page.goto(`${this.server.url}/w/main${path}`);
  }

  link(name) {
    return this.page.getByRole("link", { name, exact: true });
  }

  /** Presses one of the buttons that an entry shows under the pointer, or chooses from its menu. */
  async actOn(text, name) {
    const entry = typeof text === "string" || text instanceof RegExp ? this.entry(text) : text;
    const button = (name) => entry.getByRole("button", { name, exact: true });
    await entry.hover();
    if (QUICK_ACTIONS.includes(name)) {
      return button(name).click();
    }
    await button("More").click();
    await this.page.getByRole("menuitem", { name, exact: true }).click();
  }

  /** Chooses from the menu of the open thread. */
  async actOnThread(name) {
    await this.page.getByRole("main").getByRole("button", { name: "Thread options" }).click();
    await this.page.getByRole("menuitem", { name, exact: true }).click();
  }

  /** Waits until a section of the sidebar has just these rows, which a phone has out of sight. */
  async hasInSidebar(section, ...rows) {
    const links = this.page.locator(`.thread-list ul[aria-label="${section}"] a`);
    const read = (all) => {
      const parts = (link) => [...link.querySelectorAll(":scope > :not([aria-hidden])")];
      return all.map((link) =>
        parts(link)
          .map((part) => part.textContent)
          .join(" "),
      );
    };
    const deadline = Date.now() + PATIENCE;
    while (Date.now() < deadline && `${await links.evaluateAll(read)}` !== `${rows}`) {
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    assert.deepEqual(await links.evaluateAll(read), rows);
  }

  /** Puts threads in their sidebar. */
  async joinThreads(...threads) {
    for (const { id } of threads) {
      await this.call("PATCH", `/threads/${id}/mark`, { joined: true });
    }
  }

  async open(thread) {
    await this.visit(`/threads/${thread.id}`);
    await this.page.getByRole("region", { name: "Thread" }).waitFor();
  }

  /** Makes a thread, and opens it. */
  async startThread(title, settings) {
    const thread = await this.call("POST", "/threads", { title, ...settings });
    await this.open(thread);
    return thread;
  }

  async say(text) {
    await this.field("Message").fill(text);
    await (this.isOnPhone ? this.button("Send").tap() : this.field("Message").press("Enter"));
  }

  async sayToAgent(text) {
    await this.field("Message").fill(text);
    await this.button("Send to agent").click();
  }

  /** Playwright keeps every page focused, so the page is told that it is not. */
  lookAway() {
    return this.page.evaluate(() => void (document.hasFocus = () => false));
  }

  lookBack() {
    return this.page.evaluate(() => delete document.hasFocus && dispatchEvent(new Event("focus")));
  }

  /** What a browser tells a tab that is shown again. */
  returnToTab() {
    return this.page.evaluate(() => {
      document.dispatchEvent(new Event("visibilitychange"));
      dispatchEvent(new Event("focus"));
    });
  }

  /** Checks the page as it stands, in both themes. */
  async assertAccessible() {
    // Evaluating comes from outside the page, so its CSP stays in force.
    if (await this.page.evaluate(() => !window.axe)) {
      await this.page.evaluate(AXE);
    }
    for (const colorScheme of ["dark", "light"]) {
      await this.page.emulateMedia({ colorScheme });
      // Describing what passed, and carrying that out of the page, costs more than the checks do.
      const violations = await this.page.evaluate(async () => {
        const results = await window.axe.run({ preload: false, resultTypes: ["violations"] });
        return results.violations;
      });
      const grave = violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme}: ${id}: ${html}`));
      assert.deepEqual(grave, []);
    }
  }
}
