/** @import { Role } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { View } from "./kit/listing.js" */
import { audit } from "./access/audit.js";
import { explain } from "./access/explain.js";
import { grants } from "./access/grants.js";
import { guardrails } from "./access/guardrails.js";
import { bots } from "./agents/bots.js";
import { connectors } from "./agents/connectors.js";
import { destinations } from "./agents/destinations.js";
import { environments } from "./agents/environments.js";
import { kinds } from "./agents/kinds.js";
import { models } from "./agents/models.js";
import { secrets } from "./agents/secrets.js";
import { account } from "./people/account.js";
import { groups } from "./people/groups.js";
import { invites } from "./people/invites.js";
import { keys } from "./people/keys.js";
import { members } from "./people/members.js";
import { notifications } from "./people/notifications.js";
import { usage } from "./usage/usage.js";

/**
 * @typedef {object} Section
 * @property {string} path
 * @property {string} title
 * @property {Role} needs
 * @property {string} about
 * @property {(view: View, id?: string) => Promise<Child[]>} draw
 */

/** @type {Record<string, Section[]>} */
export const GROUPS = {
  You: [account, notifications, keys],
  Workspace: [members, groups, invites, kinds, usage],
  Agents: [bots, models, connectors, environments, secrets, destinations],
  Access: [grants, guardrails, explain, audit],
};
