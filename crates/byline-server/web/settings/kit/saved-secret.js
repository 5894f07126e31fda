// A secret that is saved with an address, and never shown again.

/**
 * What to send for it: nothing keeps it, and an empty one removes it.
 * @param {object} form
 * @param {string} form.noun What the form calls it.
 * @param {string} [form.typed]
 * @param {boolean} [form.forget]
 * @param {string | false} form.savedFor The address that it goes to now, if one is saved.
 * @param {string} [form.address] The new address, if that is being changed.
 */
export function secretToSend({ noun, typed, forget, savedFor, address }) {
  if (forget) {
    return "";
  }
  const moves = savedFor && address && new URL(savedFor).origin !== new URL(address).origin;
  if (moves && !typed) {
    throw new Error(
      `the saved ${noun} is never sent to a new host; enter it again, or tick “Remove the ${noun}”`,
    );
  }
  return typed;
}
