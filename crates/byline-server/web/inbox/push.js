// Web Push: the inbox reaches this browser even while no page of it is open.

/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { navigate, paths } from "../page/router.js";
import { sessionTag } from "../session/tabs.js";

/** @typedef {{deviceId: string, session: string}} Choice */

/** Browsers offer it only over HTTPS, and an iPhone only to an app on its home screen. */
export function hasPush() {
  return "serviceWorker" in navigator && "PushManager" in window;
}

/**
 * Signing out forgets the choice, and the server then sends nothing more.
 * @param {Workspace} workspace
 */
export function pushChoice({ memory }) {
  return memory.recall("push", /** @type {Choice | null} */ (null));
}

/** @param {Workspace} workspace */
export async function startPush(workspace) {
  const { api, memory } = workspace;
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("this browser blocks notifications; allow them in its settings for this site");
  }
  const { publicKey } = await api.post("/push/key", {});
  const { pushManager } = await register();
  // One that is left from someone else is tied to their key.
  await (await pushManager.getSubscription())?.unsubscribe();
  const subscription = await pushManager
    .subscribe({ userVisibleOnly: true, applicationServerKey: publicKey })
    .catch((cause) => {
      throw new Error("this browser's push service refused, or cannot be reached", { cause });
    });
  const { endpoint, keys } = subscription.toJSON();
  const { id } = await api.post("/push/devices", { endpoint, ...keys });
  const earlier = pushChoice(workspace)?.deviceId;
  if (earlier && earlier !== id) {
    api.delete(`/push/devices/${earlier}`).catch(ignoreProblem);
  }
  memory.remember("push", { deviceId: id, session: sessionTag() });
}

/** @param {Workspace} workspace */
export async function stopPush(workspace) {
  const path = `/push/devices/${pushChoice(workspace)?.deviceId}`;
  await workspace.api.delete(path).catch((error) => error.status === 404 || Promise.reject(error));
  workspace.memory.forget("push");
  await (await navigator.serviceWorker.getRegistration(paths.home))?.unregister();
}

async function register() {
  const worker = "/assets/service-worker.js";
  const registration = await navigator.serviceWorker.register(worker, { scope: paths.home });
  const starting = registration.installing ?? registration.waiting;
  while (starting && !registration.active && starting.state !== "redundant") {
    await new Promise((resolve) =>
      starting.addEventListener("statechange", resolve, { once: true }),
    );
  }
  return registration;
}

/**
 * Follows clicks on notifications, and closes those whose items have left the inbox. A device is
 * tied to a sign-in, so after a new one it is added again.
 * @param {Workspace} workspace
 */
export async function keepPush(workspace) {
  const { api, inbox } = workspace;
  if (!hasPush()) {
    return;
  }
  const until = { signal: api.lifetime };
  navigator.serviceWorker.addEventListener("message", ({ data }) => navigate(data), until);
  navigator.serviceWorker.startMessages();
  inbox.items.watch(async (items) => {
    const registration =
      pushChoice(workspace) && (await navigator.serviceWorker.getRegistration(paths.home));
    const shown = (await registration?.getNotifications()) ?? [];
    shown.forEach(
      (it) => inbox.hasMore.value || items.some(({ id }) => id === it.tag) || it.close(),
    );
  }, api.lifetime);
  const choice = pushChoice(workspace);
  if (choice && choice.session !== sessionTag()) {
    await startPush(workspace).catch(() => workspace.memory.forget("push"));
  }
}
