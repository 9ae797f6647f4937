// An OpenID Connect provider on loopback, which prints the path of each request.
//
// Signing in as "ada viewer operator" gives ada those roles. A word such as "aud=billing" adds an audience to her ID
// token, and "azp=billing" names its authorized party. "denied" is refused.
import { Buffer } from "node:buffer";
import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { createRequire } from "node:module";
import process from "node:process";
import { text } from "node:stream/consumers";
import { pathToFileURL, URLSearchParams } from "node:url";

/**
 * The part of Koa's context that is used here.
 * @typedef {{ path: string, method: string, status: number, body: any, req: import("node:http").IncomingMessage,
 *   res: import("node:http").ServerResponse, redirect(url: string): void }} Context
 */

const [modules, port, callback, secret] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry).href);
const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });

/** @type {Map<string, { name: string, words: string[] }>} By subject, which is opaque as Entra ID's is. */
const accounts = new Map();

/** @param {string} sub */
function claims(sub) {
  const roles = accounts.get(sub)?.words;
  return { sub, preferred_username: accounts.get(sub)?.name, roles, resource_access: { "reports.example": { roles } } };
}

const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "reportq", client_secret: secret, redirect_uris: [callback] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  pkce: { required: () => true },
  claims: { openid: ["sub", "roles", "resource_access"], profile: ["preferred_username"] },
  conformIdTokenClaims: false,
  // Its own pages load a font from another host.
  features: { devInteractions: { enabled: false } },
  renderError: (/** @type {Context} */ context, /** @type {object} */ error) => (context.body = error),
  findAccount: (/** @type {Context} */ _, /** @type {string} */ sub) => ({ accountId: sub, claims: () => claims(sub) }),
});

/** @param {string} login */
async function signIn(login) {
  const [name, ...words] = login.split(" ");
  if (name === "denied") return { error: "access_denied", error_description: "Your account is locked until Monday" };
  const accountId = createHash("sha256").update(name).digest("base64url");
  accounts.set(accountId, { name, words });
  const grant = new provider.Grant({ accountId, clientId: "reportq" });
  grant.addOIDCScope("openid profile");
  return { login: { accountId }, consent: { grantId: await grant.save() } };
}

/** @param {string} token The library gives an ID token one audience, so this signs it again. */
function withAudiences(token) {
  const [header, payload] = token.split(".");
  const content = JSON.parse(Buffer.from(payload, "base64url").toString());
  for (const word of accounts.get(content.sub)?.words ?? []) {
    const [claim, value] = word.split("=");
    if (claim === "aud") content.aud = [content.aud, value];
    if (claim === "azp") content.azp = value;
  }
  const signed = `${header}.${Buffer.from(JSON.stringify(content)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

provider.use(async (/** @type {Context} */ context, /** @type {() => Promise<void>} */ next) => {
  process.stdout.write(`${context.path}\n`);
  if (!context.path.startsWith("/interaction/")) {
    await next();
    if (context.body?.id_token) context.body.id_token = withAudiences(context.body.id_token);
  } else if (context.method === "GET") {
    context.body = '<form method="post"><input name="login"><button>Continue</button></form>';
  } else {
    const result = await signIn(new URLSearchParams(await text(context.req)).get("login") ?? "");
    context.status = 303;
    context.redirect(await provider.interactionResult(context.req, context.res, result));
  }
});
provider.listen(Number(port), "127.0.0.1");
