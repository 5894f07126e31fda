// An issue tracker's MCP server, made with the official SDK, and the OAuth provider that guards it.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import {
  getOAuthProtectedResourceMetadataUrl,
  mcpAuthMetadataRouter,
} from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import Provider, { errors } from "oidc-provider";

import { listen } from "./loopback.js";
import { serveProvider } from "./provider.js";

const SCOPE = "issues";
const LIFE = 600;

export function tool(description, properties = {}) {
  return { description, inputSchema: { type: "object", properties } };
}

export class Tracker {
  /** By name. A test changes them, as the server's makers might. */
  tools = {
    list_issues: tool("Lists the open issues."),
    close_issue: tool("Closes an issue.", { number: { type: "integer" } }),
  };
  /** By account: the definitions that it is given in place of those above. */
  toolsOf = {};
  /** Each call that has arrived, as `[account, tool, arguments]`. */
  calls = [];
  /** Whether it carries calls out and hangs up without an answer. */
  hangsUp = false;
  /** Each grant that the provider has exchanged for tokens, as `[account, type]`. */
  exchanges = [];

  #app = createMcpExpressApp();
  #sessions = new Map();
  #accessTokens = [];
  #refreshTokens = [];

  /** One that takes only this header, with the value that its `secret` has at the time. */
  static async withSecret(stage, header, secret) {
    const tracker = Object.assign(await Tracker.#start(stage), { secret });
    tracker.#serve((request, response, next) => {
      return request.get(header) === tracker.secret ? next() : response.status(401).end();
    });
    return tracker;
  }

  /** One with a provider of its own. That registers clients, unless it is given its only one. */
  static async withOAuth(stage, client) {
    const tracker = await Tracker.#start(stage);
    const listener = createServer();
    // Another host name makes it another site, as it would be, to Byline's SameSite cookies.
    const issuer = `http://localhost:${await listen(stage, listener)}`;
    const provider = new Provider(issuer, providerSettings(tracker.url, client));
    provider.on("access_token.saved", (token) => tracker.#accessTokens.push(token));
    provider.on("refresh_token.saved", (token) => tracker.#refreshTokens.push(token));
    provider.on("grant.success", ({ oidc }) => {
      tracker.exchanges.push([oidc.account.accountId, oidc.params.grant_type]);
    });
    serveProvider(listener, provider);

    async function verifyAccessToken(token) {
      const found = await provider.AccessToken.find(token);
      if (found?.aud !== tracker.url) {
        throw new InvalidTokenError("This token is not for the tracker, or is over");
      }
      const { clientId, scopes, exp: expiresAt, accountId } = found;
      return { token, clientId, scopes: [...scopes], expiresAt, extra: { accountId } };
    }

    const discovery = await fetch(`${issuer}/.well-known/openid-configuration`);
    const [oauthMetadata, resourceServerUrl] = [await discovery.json(), new URL(tracker.url)];
    const resourceMetadataUrl = getOAuthProtectedResourceMetadataUrl(resourceServerUrl);
    const verifier = { verifyAccessToken };
    tracker.#app.use(
      mcpAuthMetadataRouter({ oauthMetadata, resourceServerUrl, scopesSupported: [SCOPE] }),
    );
    tracker.#serve(requireBearerAuth({ verifier, requiredScopes: [SCOPE], resourceMetadataUrl }));
    return tracker;
  }

  static async #start(stage) {
    const tracker = new Tracker();
    tracker.url = `http://127.0.0.1:${await listen(stage, createServer(tracker.#app))}/mcp`;
    return tracker;
  }

  /** Ends every access token, and leaves the refresh tokens. */
  async expireTokens() {
    await Promise.all(this.#accessTokens.splice(0).map((token) => token.destroy()));
  }

  /** Ends every token of both sorts. */
  async revokeTokens() {
    await this.expireTokens();
    await Promise.all(this.#refreshTokens.splice(0).map((token) => token.destroy()));
  }

  #serve(guard) {
    this.#app.all("/mcp", guard, async (request, response) => {
      const { body, auth } = request;
      const id = request.get("Mcp-Session-Id");
      const transport = id ? this.#sessions.get(id) : await this.#newSession();
      if (!transport) {
        return response.status(404).end();
      }
      if (this.hangsUp && body?.method === "tools/call") {
        this.#call(body.params, auth);
        return response.destroy();
      }
      return transport.handleRequest(request, response, body);
    });
  }

  async #newSession() {
    const server = new Server({ name: "tracker", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, (_, { authInfo }) => {
      const tools = { ...this.tools, ...this.toolsOf[authInfo?.extra.accountId] };
      return { tools: Object.entries(tools).map(([name, rest]) => ({ name, ...rest })) };
    });
    server.setRequestHandler(CallToolRequestSchema, ({ params }, { authInfo }) => {
      return this.#call(params, authInfo);
    });
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => this.#sessions.set(id, transport),
      onsessionclosed: (id) => this.#sessions.delete(id),
    });
    await server.connect(transport);
    return transport;
  }

  #call({ name, arguments: given }, auth) {
    const account = auth?.extra.accountId ?? "anyone";
    this.calls.push([account, name, given]);
    return { content: [{ type: "text", text: `Did ${name} as ${account}` }] };
  }
}

function providerSettings(resource, client) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const lasting = ["AccessToken", "Grant", "IdToken", "Interaction", "RefreshToken", "Session"];
  const grants = { grant_types: ["authorization_code", "refresh_token"] };
  return {
    clients: client ? [{ ...grants, ...client }] : [],
    cookies: { keys: [randomUUID()] },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: !client },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo(_, indicator) {
          if (indicator !== resource) {
            throw new errors.InvalidTarget();
          }
          return { scope: SCOPE, accessTokenFormat: "opaque" };
        },
      },
    },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    pkce: { required: () => true },
    renderError: (context, error) => (context.body = error),
    rotateRefreshToken: true,
    scopes: ["openid", "offline_access", SCOPE],
    ttl: Object.fromEntries(lasting.map((kind) => [kind, LIFE])),
  };
}
