import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

import { listen } from "./loopback.js";

const CLIENT = { client_id: "byline", client_secret: randomUUID() };
const LIFE = 600;

// The provider's own trial pages load a font from the web, so it is given this one.
const FORM = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label>
<button>Continue</button><button name="refuse" value="yes">Refuse</button></form>`;

/**
 * Starts a real OpenID provider, and starts Byline again to use it. Every account there claims to
 * be ada, by name and by a verified address.
 * `authMethod` is the only way in which it takes the client's secret.
 */
export async function useProvider({ server, after }, name, authMethod = "client_secret_basic") {
  const listener = createServer();
  const port = await listen({ after }, listener);
  const close = () => listener.close().closeAllConnections();
  // Another host name makes it another site, as it would be, to Byline's SameSite cookies.
  const issuer = `http://localhost:${port}`;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const provider = new Provider(
    issuer,
    settings(`${server.url}/sso/callback`, privateKey, authMethod),
  );
  let overrides = {};
  provider.use(async (context, next) => {
    // The library itself takes a secret by either method, whichever it advertises.
    const isBasic = context.get("Authorization").startsWith("Basic ");
    if (context.path === "/token" && isBasic !== (authMethod === "client_secret_basic")) {
      context.status = 401;
      context.body = { error: "invalid_client" };
      return;
    }
    await next();
    if (context.body?.id_token) {
      context.body.id_token = reissued(context.body.id_token, overrides, privateKey);
    }
  });
  serveProvider(listener, provider);

  const flags = [
    ...["--oidc-issuer", issuer, "--oidc-name", name],
    ...["--oidc-client-id", CLIENT.client_id, "--oidc-client-secret", CLIENT.client_secret],
  ];
  await server.stop();
  await server.resume(...flags);
  /** From now on its ID tokens have these claims in place of their own. */
  const claim = (claims) => void (overrides = claims);
  return { close, flags, claim };
}

/** Serves a provider with a form that takes any account, and grants all that is asked for. */
export function serveProvider(listener, provider) {
  const protocol = provider.callback();
  listener.on("request", (request, response) => {
    const isForm = request.url.startsWith("/interaction/");
    return isForm ? interact(provider, request, response) : protocol(request, response);
  });
}

/** Answers the provider's form, and leaves it having forgotten the browser. */
export async function identifyAs(person, account) {
  await person.field("Account").fill(account);
  await person.button("Continue").click();
  await person.page.waitForURL(`${person.server.url}/w/**`);
  await person.context.clearCookies({ domain: "localhost" });
}

function reissued(token, overrides, privateKey) {
  const [header, payload] = token.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url")), ...overrides };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

function settings(callback, privateKey, authMethod) {
  const claims = { email: "ada@example.com", email_verified: true, preferred_username: "ada" };
  const lasting = ["AccessToken", "Grant", "IdToken", "Interaction", "Session"];
  return {
    clients: [{ ...CLIENT, redirect_uris: [callback], token_endpoint_auth_method: authMethod }],
    clientAuthMethods: [authMethod],
    claims: { openid: ["sub", ...Object.keys(claims)] },
    conformIdTokenClaims: false,
    cookies: { keys: [randomUUID()] },
    features: { devInteractions: { enabled: false } },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...claims }) }),
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    pkce: { required: () => true },
    renderError: (context, error) => (context.body = error),
    ttl: Object.fromEntries(lasting.map((kind) => [kind, LIFE])),
  };
}

async function interact(provider, request, response) {
  if (request.method === "GET") {
    return response.writeHead(200, { "Content-Type": "text/html" }).end(FORM);
  }
  const answers = new URLSearchParams(await text(request));
  if (answers.has("refuse")) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const accountId = answers.get("account");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  if (params.resource) {
    grant.addResourceScope(params.resource, params.scope);
  }
  const consent = { grantId: await grant.save() };
  return provider.interactionFinished(request, response, { login: { accountId }, consent });
}
