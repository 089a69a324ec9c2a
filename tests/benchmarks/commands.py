"""The commands, in CPU seconds of whole processes. `check` and `repair` follow a crawl."""

import json


def measure(work):
    labelled = any(it.get("fields") or it.get("images") for it in work.tested)
    items = (
        {"url": it["url"], "html": it["html"], **(it.get("fields") or {})} for it in work.tested
    )
    on_the_web = [item for item in items if item["url"].startswith("http")]
    (work.folder / "feed.jsonl").write_text("\n".join(map(json.dumps, on_the_web)))
    commands = {
        "help": "--help",
        "rules": "srv rules model",
        "extract": "srv extract model tested.jsonl",
        "extract_images": "srv extract model tested.jsonl --images",
        "explain": "srv explain model tested.jsonl",
        "evaluate": labelled and "srv evaluate tested.jsonl --model model --report report.html",
        "cross_validate": labelled
        and work.taught
        and f"srv evaluate taught.jsonl tested.jsonl --teach {len(work.taught)} --repeats 1",
        "import_taught": work.taught and "srv store import taught.jsonl",
        "retrain": work.taught and "srv retrain",
        "import": "srv store import tested.jsonl",
        "import_feed": on_the_web and "srv store import-feed feed.jsonl --store feed-store",
        "export": labelled and "srv store export export.jsonl --pages export",
        "status": "srv store status",
        "models": "srv models",
    }
    return {f"{name}_s": work.seconds(*line.split()) for name, line in commands.items() if line}
