// Sends one job to ReportQ with Microsoft's Node SDK, and prints its id.
//
//   npm install
//   node send-job.js probe '{"sleep_ms": 500}'

const { randomUUID } = require("node:crypto");
const { QueueClient } = require("@azure/storage-queue");

const [kind, params] = process.argv.slice(2);

const queue = new QueueClient(process.env.AzureWebJobsStorage ?? "", process.env.REPORTQ_QUEUE ?? "reports");

// With an id of its own, a message that the SDK sends twice is still one job.
const id = randomUUID();
const json = JSON.stringify({ id, kind, params: JSON.parse(params) });
queue.sendMessage(Buffer.from(json).toString("base64"), { messageTimeToLive: -1 }).then(() => console.log(id));
