// A TLS proxy on loopback that holds each answer back, as a distant ingress does.
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import process from "node:process";
import { pipeline } from "node:stream";
import { setTimeout } from "node:timers";

const [port, target, latency, key, cert] = process.argv.slice(2);

const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (request, response) => {
  const headers = { ...request.headers, host: `127.0.0.1:${target}`, "x-forwarded-proto": "https" };
  const options = { host: "127.0.0.1", port: target, method: request.method, path: request.url, headers, agent: false };
  const onward = http.request(options, (answer) => {
    setTimeout(() => pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => {}), Number(latency));
  });
  onward.on("error", () => response.destroy());
  request.pipe(onward);
});
server.listen(Number(port), "127.0.0.1");
