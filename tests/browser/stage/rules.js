export function install(admin, source) {
  return admin.call("POST", "/rules", { source });
}

/** A rule that is run by hand, and has these steps. */
export function manualRule(name, allow, ...steps) {
  const tables = steps.map((step) => `[[steps]]\n${step}\n`);
  return [`name = "${name}"\n`, "[when]\nmanual = true\n", `[allow]\n${allow}\n`, ...tables].join(
    "\n",
  );
}

/** Confirms the dialog that shows what a rule may do, once it says this. */
export async function confirmInstall(person, right) {
  await person.page.getByRole("dialog").getByText(right).waitFor();
  await person.button("Install").click();
}

/** Confirms the removal of the only rule, whose page is open. */
export async function confirmRemoval(person) {
  // If the removal's entry arrives before its answer, the page asks for the rule once more.
  person.expectFailedRequests(404);
  await person.button("Remove rule").click();
  await person.sees("No rules yet");
}
