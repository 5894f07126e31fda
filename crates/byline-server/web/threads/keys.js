/**
 * What keys do in a box for writing a message. On a phone, Enter always starts a new line.
 * @param {HTMLTextAreaElement} text
 * @param {{takeKey: (event: KeyboardEvent) => boolean}} completion It has the first say.
 * @param {Record<string, () => unknown>} actions One that gives `false` leaves its key alone.
 *   "Alt+" may come before a key's name.
 */
export function onWritingKeys(text, completion, actions) {
  text.addEventListener("keydown", (event) => {
    // With an input method, Enter picks a word. Safari says so only by the key's code.
    const composing = event.isComposing || event.keyCode === 229;
    if (composing || completion.takeKey(event) || event.shiftKey) {
      return;
    }
    const withAlt = event.altKey ? actions[`Alt+${event.key}`] : undefined;
    const isForced = event.ctrlKey || event.metaKey || withAlt;
    const isNewLine = event.key === "Enter" && !isForced && matchMedia("(pointer: coarse)").matches;
    const action = withAlt ?? actions[event.key];
    if (action && !isNewLine && action() !== false) {
      event.preventDefault();
    }
  });
}
