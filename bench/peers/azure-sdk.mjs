// Microsoft's Node SDK. `send N` sends probes and waits for an empty queue; `work` decodes and deletes, and no more.
import timers from "node:timers/promises";
import { QueueClient } from "@azure/storage-queue";

const queue = new QueueClient(String(process.env.AzureWebJobsStorage), "reports");
await queue.createIfNotExists();

/** @param {number} count */
async function send(count) {
  const probe = btoa(JSON.stringify({ kind: "probe", params: {} }));
  for (let sent = 0; sent < count; sent += 20) {
    await Promise.all(Array.from({ length: 20 }, () => queue.sendMessage(probe)));
  }
  while ((await queue.getProperties()).approximateMessagesCount) await timers.setTimeout(200);
}

/** @param {import("@azure/storage-queue").ReceivedMessageItem} message */
function handle({ messageText, messageId, popReceipt }) {
  JSON.parse(atob(messageText));
  return queue.deleteMessage(messageId, popReceipt);
}

if (process.argv[2] === "send") await send(Number(process.argv[3]));
while (process.argv[2] === "work") {
  const batch = (await queue.receiveMessages({ numberOfMessages: 32 })).receivedMessageItems;
  await (batch.length ? Promise.all(batch.map(handle)) : timers.setTimeout(100));
}
