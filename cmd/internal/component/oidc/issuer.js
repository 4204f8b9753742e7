// Runs oidc-provider. Its one argument is JSON, which ../oidc.go writes and documents.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

/**
 * @typedef {object} Settings
 * @property {string} url
 * @property {number} tokenSeconds
 * @property {string[]} scopes
 * @property {string} defaultResource
 * @property {import("oidc-provider").ClientMetadata[]} clients
 */

/** @type {Settings} */
const settings = JSON.parse(process.argv[2]);
const signingKey = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const hour = 3600;

const provider = new Provider(settings.url, {
  clients: settings.clients,
  scopes: ["openid", "offline_access", ...settings.scopes],
  jwks: { keys: [signingKey] },
  cookies: { keys: [randomUUID()] },
  clockTolerance: 0,
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  pkce: { required: () => true },
  issueRefreshToken: (_, client) => client.grantTypeAllowed("refresh_token"),
  rotateRefreshToken: true,
  expiresWithSession: () => false,
  ttl: {
    AccessToken: settings.tokenSeconds,
    ClientCredentials: settings.tokenSeconds,
    Grant: hour,
    IdToken: hour,
    Interaction: hour,
    RefreshToken: hour,
    Session: hour,
  },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false }, // Its pages load a font from the internet.
    registration: { enabled: true },
    revocation: { enabled: true },
    resourceIndicators: {
      enabled: true,
      defaultResource: (_, __, granted) => granted?.[0] ?? settings.defaultResource,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ audience, scope: settings.scopes.join(" "), accessTokenFormat: "jwt" }),
    },
  },
  renderError(context, problem) {
    context.body = problem;
  },
});

provider.on("grant.success", (context) => console.log("granted", context.oidc.params?.grant_type));
provider.on("grant.error", (context, error) => console.log("refused", context.oidc.params?.grant_type, error));
provider.on("server_error", (_, error) => console.log(error));

const signInPage = `<!doctype html><title>Sign in</title>
<form method="post">
  <label>User <input name="login" autofocus></label>
  <button id="allow">Allow</button> <button id="deny" name="deny" value="yes">Deny</button>
</form>`;

/**
 * One page both signs in whoever it is told to, and consents to all that was asked.
 * @param {import("node:http").IncomingMessage} request
 * @param {import("node:http").ServerResponse} response
 */
async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method !== "POST") {
    response.setHeader("Content-Type", "text/html; charset=utf-8").end(signInPage);
    return;
  }
  const form = new URLSearchParams(await text(request));
  const accountId = form.get("login");
  if (form.has("deny") || !accountId) {
    await provider.interactionFinished(request, response, { error: "access_denied" });
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  const scope = String(params.scope ?? "");
  grant.addOIDCScope(scope);
  for (const resource of [params.resource ?? settings.defaultResource].flat()) {
    grant.addResourceScope(String(resource), scope);
  }
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const protocol = provider.callback();
const { hostname, port } = new URL(settings.url);

createServer((request, response) => {
  if (request.url?.startsWith("/interaction/")) {
    interact(request, response).catch((error) => response.writeHead(400).end(String(error)));
  } else {
    protocol(request, response);
  }
}).listen(Number(port), hostname);
