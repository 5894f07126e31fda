/** @import { Environment, Limits, ModelApi, NewEnvironment, Repository } from "byline-api" */
/** @import { Choices, Form, Values } from "../kit/forms.js" */
import { byName } from "./bot-form.js";

/** @type {Record<keyof Limits, string>} */
const LIMITS = {
  seconds: "Seconds",
  memoryMib: "Memory in MiB",
  processes: "Processes",
  outputMib: "Output in MiB",
  diskMib: "Disk in MiB",
};

/** @type {[value: string, label: string, hosts: RegExp][]} */
const FORGES = [
  ["github", "GitHub", /github|\.ghe\.com$/],
  ["gitlab", "GitLab", /gitlab/],
  ["forgejo", "Forgejo or Gitea", /forgejo|gitea|codeberg/],
];

/**
 * What seems to host a repository, by its host's name.
 * @param {unknown} url
 */
function forgeAt(url) {
  const host = URL.canParse(String(url)) ? new URL(String(url)).hostname : "";
  return FORGES.find(([, , hosts]) => hosts.test(host))?.[0];
}

/**
 * @param {Values} values
 * @returns {Choices}
 */
function forgeChoices({ url }) {
  /** @type {Choices} */
  const forges = FORGES.map(([value, label]) => {
    return [value, `Open one at ${label}${value === forgeAt(url) ? " (suggested)" : ""}`];
  });
  return [["", "Open none"], ...forges];
}

/** @param {string} name */
export function pathOf(name) {
  return /** @type {const} */ (`/environments/${encodeURIComponent(name)}`);
}

/** @param {string[]} [words] */
function joined(words = []) {
  return words.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" ");
}

/**
 * Words are parted by spaces, except in single quotes or in JSON's double ones.
 * @param {string} [line]
 * @returns {string[]}
 */
function split(line = "") {
  const quoted = /"(?:\\.|[^"\\])*"|'[^']*'/g;
  const words = line.match(new RegExp(`(?:${quoted.source}|\\S)+`, "g")) ?? [];
  return words.map((word) => word.replace(quoted, unquote));
}

/** @param {string} text */
function unquote(text) {
  try {
    return text[0] === "'" ? text.slice(1, -1) : JSON.parse(text);
  } catch (cause) {
    const advice = "write each backslash twice, or use single quotes";
    throw new Error(`${text} cannot be read; ${advice}`, { cause });
  }
}

/**
 * @param {import("../../api/client.js").Api} api
 * @param {NewEnvironment & Partial<Environment>} [start] The one to edit, or a preset's settings.
 * @param {ModelApi | null} [modelApi] The only format that a preset's model may have.
 * @returns {Promise<Form>}
 */
export async function environmentForm(api, start, modelApi) {
  const [models, secrets] = await Promise.all([api.list("/models"), api.list("/secrets")]);
  const fitting = byName(models.filter((model) => !modelApi || model.api === modelApi));
  const isPreset = start !== undefined && !start.revision;
  if (isPreset && !fitting[0]) {
    throw new Error(
      `this agent needs a model${modelApi ? ` with the ${modelApi} API` : ""}; add one under Models`,
    );
  }
  const shared = secrets.filter((secret) => secret.shared).map(({ name }) => name);
  const git = { optional: true, half: true, when: (/** @type {Values} */ { url }) => url };
  const pushing = { optional: true, when: (/** @type {Values} */ { push }) => push };
  const more = { optional: true, when: (/** @type {Values} */ values) => values.more };
  /** @param {string} name */
  const reread = async (name) => valuesOf(await api.get(pathOf(name)));
  return {
    action: "Save",
    values: start && valuesOf(start),
    reread: start?.revision ? () => reread(start.name) : undefined,
    fields: [
      !start?.revision && { name: "name", label: "Name", example: "app", half: true },
      {
        name: "model",
        label: "Model",
        choices: isPreset ? fitting : [["", "None"], ...fitting],
        optional: true,
        half: !start?.revision,
      },
      { name: "command", label: "Agent's command", example: "sh", half: true },
      {
        name: "protocol",
        label: "Protocol",
        half: true,
        choices: [
          ["command", "Task on standard input"],
          ["pi", "pi, in JSON mode"],
          ["acp", "Agent Client Protocol"],
        ],
      },
      {
        name: "url",
        label: "Git repository",
        type: "url",
        optional: true,
        example: "https://github.com/acme/app",
        // A choice that has been saved is not guessed again.
        fills(url) {
          const pullRequest = !start?.repository && forgeAt(url);
          return pullRequest ? { pullRequest } : undefined;
        },
      },
      { ...git, name: "ref", label: "Branch or tag" },
      {
        ...git,
        name: "credential",
        label: "Credential",
        example: shared[0],
        hint: "A shared secret's name.",
      },
      {
        ...git,
        half: false,
        name: "push",
        label: "Push changes",
        hint: "A run's thread has one branch, and each follow-up adds a commit to it.",
        type: "checkbox",
      },
      {
        ...pushing,
        name: "pullRequest",
        label: "Pull request",
        choices: forgeChoices({}),
        choicesFor: forgeChoices,
        hint: "Opening one for each thread's branch needs the credential.",
      },
      {
        ...pushing,
        name: "pushTo",
        label: "Branches to push to directly",
        example: "develop feature/*",
        hint: "A run that starts from one of these adds its commits there.",
      },
      { name: "more", label: "Set-up, network, secrets and limits", type: "checkbox" },
      {
        ...more,
        name: "setup",
        label: "Set-up command",
        type: "code",
        hint: "What it leaves in /tools and /work is cached.",
      },
      { ...more, name: "allowedHosts", label: "Allowed hosts", example: "pypi.org *.example.com" },
      { ...more, name: "secrets", label: "Secrets", example: "API_TOKEN" },
      { ...more, name: "variables", label: "Variables", example: "CI=1 TZ=UTC" },
      { ...more, name: "mounts", label: "Read-only folders", example: "/opt/node" },
      ...Object.entries(LIMITS).map(([name, label]) => {
        return { ...more, name, label, type: "integer", example: "The default", half: true };
      }),
    ],
    async submit({ model, protocol }, changed, latest) {
      const { revision: baseRevision = 0 } = latest;
      // Even a save that changes nothing ends the approvals of personal secrets.
      if (baseRevision && Object.keys(changed).every((name) => name === "more")) {
        return;
      }
      // A new one takes what its menus start at, too.
      const settings = settingsOf({
        ...latest,
        ...(!baseRevision && { model, protocol }),
        ...changed,
      });
      await api.post(`${pathOf(settings.name)}/revisions`, { settings, baseRevision });
    },
  };
}

/**
 * @param {NewEnvironment} settings
 * @returns {Values}
 */
function valuesOf(settings) {
  const variables = Object.entries(settings.variables ?? {}).map((pair) => pair.join("="));
  return {
    ...settings,
    ...settings.repository,
    ...settings.limits,
    protocol: settings.agent.protocol,
    command: joined(settings.agent.command),
    pushTo: joined(settings.repository?.pushTo),
    allowedHosts: joined(settings.allowedHosts),
    secrets: joined(settings.secrets),
    mounts: joined(settings.mounts),
    variables: joined(variables),
  };
}

/**
 * A save replaces every setting, so a new one fails the type check until it is here.
 * @param {Values} values
 * @returns {Record<keyof NewEnvironment, any>}
 */
function settingsOf(values) {
  const { name, model, protocol, command, url, setup } = values;
  const pairs = split(values.variables).map((pair) => pair.split(/=(.*)/s));
  return {
    name,
    model,
    agent: { protocol, command: split(command) },
    repository: url && repositoryOf(values),
    setup,
    allowedHosts: split(values.allowedHosts),
    secrets: split(values.secrets),
    mounts: split(values.mounts),
    variables: Object.fromEntries(pairs.map(([name, value = ""]) => [name, value])),
    limits: Object.fromEntries(Object.keys(LIMITS).map((name) => [name, values[name]])),
  };
}

/**
 * @param {Values} values
 * @returns {Record<keyof Repository, any>}
 */
function repositoryOf({ url, ref, credential, push, pushTo, pullRequest }) {
  // Either of the last two would turn pushing on again.
  return {
    url,
    ref,
    credential,
    push,
    pushTo: push ? split(pushTo) : [],
    pullRequest: push ? pullRequest : undefined,
  };
}
