"""Importing a text, and looking at what came of it."""

import json


def bring(assist, name, content, *flags, **options):
    path = assist.scratch / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return assist("import", path, *flags, **options)


def listed(assist):
    return assist("tasks", "list", "--all", "--json").json


def by_title(assist):
    return {task["title"]: task for task in listed(assist)}


def notes_of(assist, task):
    path = assist.root / "notes" / task["id"]
    return path.read_text(encoding="utf-8") if path.exists() else ""


def lines_of_json(*objects):
    return "".join(json.dumps(each) + "\n" for each in objects)
