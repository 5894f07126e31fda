// Shows what the server pushes, whether or not a page is open. It takes no part in loading pages.

/** @type {any} The types of a worker and of a page cannot be checked together. */
const worker = self;

worker.addEventListener("install", () => worker.skipWaiting());

worker.addEventListener("push", (/** @type {any} */ event) => {
  const { title, body, path, tag } = event.data.json();
  const options = { body, tag, data: path, icon: "/assets/icon-192.png" };
  event.waitUntil(worker.registration.showNotification(title, options));
});

worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});

/** @param {string} path */
async function open(path) {
  const pages = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = pages.find((/** @type {{url: string}} */ { url }) => {
    return `${url}/`.startsWith(`${worker.registration.scope}/`);
  });
  if (!page) {
    return worker.clients.openWindow(path);
  }
  page.postMessage(path);
  return page.focus();
}
