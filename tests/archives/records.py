"""WARC records, as crawlers write them."""

import gzip


def record(url, block, kind="response", more=""):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: <{url}>\r\n{more}"
    dated = f"{head}WARC-Date: 2024-03-01T09:30:00Z\r\nContent-Length: {len(block)}\r\n\r\n"
    return dated.encode() + block + b"\r\n\r\n"


def response(url, body, headers="Content-Type: text/html", status=200, **more):
    body = body.encode() if isinstance(body, str) else body
    return record(url, f"HTTP/1.1 {status} OK\r\n{headers}\r\n\r\n".encode() + body, **more)


def write_warc(path, records):
    compressed = (gzip.compress(it, mtime=0) for it in records)
    path.write_bytes(b"".join(compressed if path.suffix == ".gz" else records))
    return path
