"""What the tests and the benchmarks of recommending both need."""

import json
import socket


def puzzles(baskets, skipped=0):
    """The rest of each basket and its hidden item, by the draw in docs/recommending.md."""
    for number, basket in enumerate(map(sorted, baskets), 1):
        if len(basket) > 1 and number > skipped:
            hidden = basket.pop(number * 2654435769 % 2**32 * len(basket) // 2**32)
            yield basket, hidden


def raw_request(job_id, **fields):
    body = json.dumps(fields)
    head = f"POST /v1/jobs/{job_id}/recommendations HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()


def send_unread(service, request):
    """The open connection, which is closed to abandon the request."""
    connection = socket.create_connection(("127.0.0.1", service.port))
    connection.sendall(request)
    return connection
