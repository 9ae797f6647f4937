// Stands in for Entra ID and for a platform's identity endpoint: node issuer.mjs PORT CERTIFICATE KEY SECONDS
// It prints each request, and issues unsigned tokens that last SECONDS.

import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";

const [port, certificate, key, seconds] = process.argv.slice(2);
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, async (request, response) => {
  if (request.url.startsWith("/no-role/")) {
    return response.writeHead(403, { "x-ms-error-code": "AuthorizationPermissionMismatch" }).end();
  }
  const asked = `${request.url} ${request.headers["x-identity-header"] ?? ""} ${await text(request)}`;
  console.log(asked);
  if (!asked.includes("the-right-proof")) {
    const error = { error: "invalid_client", error_codes: [7000215], error_description: "AADSTS7000215: Invalid secret." };
    return response.writeHead(401).end(JSON.stringify(error));
  }
  const now = Math.floor(Date.now() / 1000);
  const exp = now + 1 + Number(seconds);
  const claims = { aud: "https://storage.azure.com", iss: "https://sts.windows.net/tenant/", iat: now, nbf: now, exp };
  const token = `${encode({ alg: "none" })}.${encode(claims)}.unsigned`;
  const times = { expires_in: Number(seconds), ext_expires_in: Number(seconds), expires_on: String(exp) };
  response.end(JSON.stringify({ access_token: token, token_type: "Bearer", resource: claims.aud, ...times }));
}).listen(Number(port), "127.0.0.1");
