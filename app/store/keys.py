"""The name of every key that Basketry writes. docs/architecture.md tells what each holds."""

EXPIRY = "basketry:expiry"
QUEUED = "basketry:queued"
TASKS = "basketry:tasks"
USAGE = "basketry:usage"
ERASURE = "basketry:erasure"
METRICS = "basketry:metrics"
ENDINGS_CHANNEL = "basketry:endings"


def record(record_id: str) -> str:
    return f"basketry:record:{record_id}"


def bundle(record_id: str, name: str) -> str:
    return f"basketry:bundle:{record_id}:{name}"


def block_users(root_id: str) -> str:
    return f"basketry:block-users:{root_id}"


def fingerprints(dataset_id: str) -> str:
    return bundle(dataset_id, "fingerprints")


def fingerprint_users(dataset_id: str) -> str:
    return f"basketry:fingerprint-users:{dataset_id}"


def fingerprints_draft_id(task_id: str) -> str:
    return f"{task_id}-fingerprints"


def draft(draft_id: str) -> str:
    return f"basketry:draft:{draft_id}"


def task(task_id: str) -> str:
    return f"basketry:task:{task_id}"


def lease(task_id: str) -> str:
    return f"basketry:lease:{task_id}"


def listing(owner: str, kind: type) -> str:
    return f"basketry:listing:{owner}:{kind.__name__.lower()}"


def names(owner: str) -> str:
    return f"basketry:names:{owner}"


def idempotency(owner: str, digest: str) -> str:
    return f"basketry:idempotency:{owner}:{digest}"


def api_key(digest: str) -> str:
    return f"basketry:key:{digest}"


def owners_keys(owner: str) -> str:
    return f"basketry:keys:{owner}"


def origins_keys(origin: str) -> str:
    return f"basketry:origin:{origin}"


def sessions(key_digest: str) -> str:
    return f"basketry:sessions:{key_digest}"


def request_metrics(owner: str) -> str:
    return f"{METRICS}:requests:{owner}"


def owners_queued(owner: str) -> str:
    return f"{QUEUED}:{owner}"


def turns(queue_key: str) -> str:
    return f"basketry:turns:{queue_key.rpartition('-')[2]}"
