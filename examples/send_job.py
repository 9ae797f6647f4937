"""Sends one job to ReportQ with Microsoft's Python SDK, and prints its id.

pip install -r requirements.txt
python send_job.py probe '{"sleep_ms": 500}'
"""

import json
import os
import sys
import uuid

from azure.storage.queue import QueueClient, TextBase64EncodePolicy

kind, params = sys.argv[1], json.loads(sys.argv[2])

queue = QueueClient.from_connection_string(
    os.environ["AzureWebJobsStorage"],
    os.environ.get("REPORTQ_QUEUE", "reports"),
    message_encode_policy=TextBase64EncodePolicy(),
    api_version="2025-11-05",  # the newest that Azurite 3.35 accepts
)

# With an id of its own, a message that the SDK sends twice is still one job.
job_id = str(uuid.uuid4())
queue.send_message(json.dumps({"id": job_id, "kind": kind, "params": params}), time_to_live=-1)
print(job_id)
