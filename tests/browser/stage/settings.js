export function visit(person, section) {
  return person.visit(`/settings/${section}`);
}

export async function enter(person, values) {
  for (const [label, value] of Object.entries(values)) {
    const control = person.page
      .getByLabel(label, { exact: true })
      .and(person.page.locator(":enabled"));
    const isSelect = await control.evaluate((element) => element.localName === "select");
    await (isSelect ? control.selectOption(value) : control.fill(value));
  }
}

/** Opens a dialog, fills it in and presses its last button. */
export async function submit(person, opener, values = {}) {
  await person.button(opener).click();
  await person.page.getByRole("dialog").waitFor();
  await enter(person, values);
  await confirm(person);
}

export function confirm(person) {
  return person.page.getByRole("dialog").getByRole("button").last().click();
}

export function dialogOf(person) {
  return person.page.getByRole("dialog");
}

/** Presses a dialog's last button, and waits until its form has gone through. */
export async function save(person) {
  await confirm(person);
  await dialogOf(person).waitFor({ state: "detached" });
}
