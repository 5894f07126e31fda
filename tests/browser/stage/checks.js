import assert from "node:assert/strict";

export const SCREENS = {
  desktop: { width: 1280, height: 800 },
  phone: { width: 360, height: 740 },
};

const PANES = "html, .scroller, .sheet-body, .settings-pane, dialog";

/** Markup that names the field which it was put in. */
export function markup(field) {
  return `<b>${field}</b><img src=x onerror=alert(1)>`;
}

export async function assertShownAsText({ page }, ...fields) {
  for (const field of fields) {
    await page.getByText(markup(field)).filter({ visible: true }).first().waitFor();
  }
  assert.equal(await page.locator('body :is(b, img[src="x"])').count(), 0);
}

export async function assertFits({ page }) {
  const spilling = await page.locator(PANES).evaluateAll((panes) => {
    return panes.filter((pane) => pane.scrollWidth > pane.clientWidth).length;
  });
  assert.equal(spilling, 0, `${page.url()} scrolls sideways at ${page.viewportSize().width}px`);
}

/** Checks that the page as it stands fits a phone, and that axe finds nothing serious in it. */
export async function assertSound(person) {
  const { page } = person;
  const size = page.viewportSize();
  await page.setViewportSize(SCREENS.phone);
  await assertFits(person);
  await page.setViewportSize(size);
  await person.assertAccessible();
}
