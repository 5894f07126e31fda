// The names in a git patch. Git writes an unusual one as a C string, with its bytes in octal.

/** @type {Record<string, string>} */
const ESCAPES = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** @param {string} written */
function unquote(written) {
  const quoted = /^"(.*)"$/s.exec(written)?.[1];
  const unescaped = quoted?.replace(/(?:\\[0-7]{3})+|\\(.)/gs, (escape, letter) => {
    if (letter) {
      return ESCAPES[letter] ?? letter;
    }
    const [, ...bytes] = escape.split("\\");
    return new TextDecoder().decode(Uint8Array.from(bytes, (byte) => parseInt(byte, 8)));
  });
  return unescaped ?? written;
}

/**
 * A file's name, and what else git says of it, such as that it is new.
 * @param {string} head The lines of its part of a patch that come before its changes.
 */
export function describeFile(head) {
  const [header = "", ...lines] = head.split("\n");
  // A name may hold spaces. A run's patch has no renames, so the header's halves are the same.
  const [, quote, path] = /^diff --git ("?)a\/(.*)\1 \1b\/\2\1$/s.exec(header) ?? [];
  const notes = lines.filter((line) => line && !line.startsWith("index "));
  return { name: path ? unquote(quote + path + quote) : header, notes };
}
