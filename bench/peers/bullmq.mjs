// BullMQ doing a probe's work. `serve` answers the three routes that the benchmark calls; `work` runs jobs.
import http from "node:http";
import { text } from "node:stream/consumers";
import timers from "node:timers/promises";
import { Queue, Worker } from "bullmq";

const { REDIS_PORT, REPORTQ_CONCURRENCY = "2", REPORTQ_LISTEN = "" } = process.env;
const connection = { host: "127.0.0.1", port: Number(REDIS_PORT) };

function serve() {
  const queue = new Queue("bench", { connection });
  const server = http.createServer(async (request, response) => {
    let body;
    if (request.method === "POST") {
      const submitted = JSON.parse(await text(request));
      body = { id: (await queue.add(submitted.kind, submitted.params)).id };
    } else if (request.url === "/api/stats") {
      body = { jobs: { succeeded: await queue.getCompletedCount() } };
    } else {
      const began = (await queue.getJob(String(request.url).slice("/api/jobs/".length)))?.processedOn;
      body = { attempts: began ? [{ started_at: new Date(began) }] : [] };
    }
    response.end(JSON.stringify(body));
  });
  server.listen(Number(REPORTQ_LISTEN.split(":")[1]), "127.0.0.1");
}

/** @param {import("bullmq").Job<{sleep_ms?: number}>} job */
async function probe({ data }) {
  if (data.sleep_ms) await timers.setTimeout(data.sleep_ms);
}

if (process.argv[2] === "serve") serve();
else new Worker("bench", probe, { connection, concurrency: Number(REPORTQ_CONCURRENCY) });
