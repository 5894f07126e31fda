export function writeDocument(person, name, content, more) {
  return person.call("POST", "/artifacts", { kind: "doc", name, content, ...more });
}

export function edit(person, { id, version }, content) {
  return person.call("POST", `/artifacts/${id}/edits`, { baseVersion: version, content });
}

export function propose(person, { id, version }, content, more) {
  const request = { artifactId: id, baseVersion: version, content, ...more };
  return person.call("POST", "/proposals", request);
}

export async function contentOf(person, { id }) {
  return (await person.call("GET", `/artifacts/${id}`)).content;
}
