// An OpenID Connect provider on loopback. Signing in as "ada viewer operator" gives ada those roles.
import { createRequire } from "node:module";
import process from "node:process";
import { text } from "node:stream/consumers";
import { pathToFileURL, URLSearchParams } from "node:url";

const [modules, port, callback, secret] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry).href);

const roles = new Map();
const provider = new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "reportq", client_secret: secret, redirect_uris: [callback] }],
  pkce: { required: () => true },
  claims: { openid: ["sub", "roles"], profile: ["preferred_username"] },
  conformIdTokenClaims: false,
  // Its own pages load a font from another host.
  features: { devInteractions: { enabled: false } },
  renderError: (context, error) => (context.body = error),
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, preferred_username: id.replace("id-of-", ""), roles: roles.get(id) }),
  }),
});

provider.use(async (context, next) => {
  if (!context.path.startsWith("/interaction/")) return next();
  if (context.method === "GET") {
    context.body = '<form method="post"><input name="login"><button>Continue</button></form>';
    return;
  }
  const [name, ...held] = new URLSearchParams(await text(context.req)).get("login").split(" ");
  const accountId = `id-of-${name}`;
  roles.set(accountId, held);
  const grant = new provider.Grant({ accountId, clientId: "reportq" });
  grant.addOIDCScope("openid profile");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  context.status = 303;
  context.redirect(await provider.interactionResult(context.req, context.res, result));
});
provider.listen(Number(port), "127.0.0.1");
