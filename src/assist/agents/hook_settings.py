"""Our hooks in an agent CLI's settings, among whatever else is there."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from assist.agents import WITH_HOOKS, with_hooks
from assist.agents.cli import COMPACTION, END, HookedCli
from assist.agents.hook_command import Installed, hook_command
from assist.agents.json_file import Document
from assist.errors import Invalid, describe
from assist.events.sources import HOOKED
from assist.hints import Any
from assist.home import Home
from assist.system import files, paths

_SECONDS = 10
_SECONDS_AT_END = 3  # Codex warns of more in every session


def entries(home: Home, cli: HookedCli) -> dict[str, dict[str, Any]]:
    """Ours, by event."""
    command = hook_command(home.root, cli)
    return {
        event: cli.entry(moment, cli.hook(command, _SECONDS_AT_END if moment == END else _SECONDS))
        for moment, event in cli.events.items()
    }


def install(home: Home, cli: HookedCli) -> bool:
    """Whether the settings changed. A hook that is there keeps its place and its timeout."""
    document = _read(cli)
    earlier = _installed(cli, document)
    document.content = {**cli.blank_settings(), **document.content}
    for event, entry in entries(home, cli).items():
        listed = document.content.setdefault("hooks", {}).setdefault(event, [])
        present = [hook for hook in _hooks_in(cli, listed) if _ours(cli, hook)]
        (fresh,) = _hooks_in(cli, [entry])
        for hook in present:
            hook[cli.command_key] = fresh[cli.command_key]
            if "name" in fresh:
                hook.setdefault("name", fresh["name"])
        if not present:
            listed.append(entry)
    files.make_folder(home.root)  # a hook never makes it, and without it would repeat itself at every prompt
    has_changed = document.save()
    _unwire(cli, earlier)
    files.replace(home.path(f"{HOOKED}/{cli.name}"), b"", durable=False)
    return has_changed


def remove(cli: HookedCli) -> bool:
    """Whether there was a hook of ours. What held nothing else goes with it."""
    document = _read(cli)
    if not (installed := _installed(cli, document)):
        return False
    by_event = document.content["hooks"]
    _unwire(cli, installed)
    for event in installed:
        by_event[event] = [entry for entry in by_event[event] if not _strip(cli, entry)]
        if not by_event[event]:
            del by_event[event]
    if not by_event:
        del document.content["hooks"]
    if cli.is_our_file and document.content == cli.blank_settings() and not paths.is_link(document.path):
        files.remove(document.path, durable=True)
        return True
    return document.save()


def _unwire(cli: HookedCli, installed: dict[str, Installed]) -> None:
    """Removes the mark by which the roots of these hooks expect the CLI's events."""
    for hook in installed.values():
        with contextlib.suppress(OSError):  # a root that is out of reach must not keep its hook in place
            files.remove(f"{hook.root}/{HOOKED}/{cli.name}")


def installed_clis() -> list[str]:
    """The CLIs whose settings have our hook. Never raises."""
    return [cli.name for cli, _ in _hooked()]


def notes() -> Iterator[tuple[str, str]]:
    """What limits hooks that work, each with its fix if it has one. Never raises."""
    for cli, installed in _hooked():
        if cli.caveat:
            yield cli.caveat, ""
        if COMPACTION in cli.events and cli.events[COMPACTION] not in installed:
            yield f"{cli.name} is not reminded again after it compacts a session", f"assist hook install {cli.name}"


def _hooked() -> Iterator[tuple[HookedCli, dict[str, Installed]]]:
    for cli in map(with_hooks, WITH_HOOKS):
        try:
            if installed := _installed(cli, _read(cli)):
                yield cli, installed
        except (Invalid, OSError):
            continue  # `problems` tells


def problems(home: Home) -> list[tuple[str, str]]:
    """What keeps hooks from reminding of this root, each with its fix. Never raises."""
    found: list[tuple[str, str]] = []
    for cli in map(with_hooks, WITH_HOOKS):
        try:
            cli.settings_path()
        except Invalid:
            continue  # with no home folder there are no settings to be wrong
        try:
            found += _problems_in(home, cli, _read(cli))
        except (Invalid, OSError) as error:
            cause = error.args[0] if isinstance(error, Invalid) else describe(error)
            found.append((cause, f"mend that file, then: assist hook install {cli.name}"))
    return list(dict.fromkeys(found))


def _problems_in(home: Home, cli: HookedCli, document: Document) -> Iterator[tuple[str, str]]:
    if not (installed := _installed(cli, document)):
        return
    reinstall = f"assist hook install {cli.name}"
    if missing := [event for moment, event in cli.events.items() if event not in installed and moment != COMPACTION]:
        yield f"{document.path} has no hook of ours for {', '.join(missing)}", reinstall
    if document.content.get("disableAllHooks") is True:
        yield f"{document.path} turns all hooks off", "remove disableAllHooks from it"
    if not is_trusted(cli):
        yield f"{cli.name} skips the hook, since you have not trusted it as it is now", f"type /hooks in {cli.name}"
    for hook in installed.values():
        for path in (hook.interpreter, hook.code):
            if not paths.is_present(path):
                yield f"the {cli.name} hook runs {path}, which is gone", reinstall
        if not paths.is_same_folder(hook.root, home.root):
            yield f"the {cli.name} hook reads the root {hook.root}, not {home.root}", reinstall


def is_trusted(cli: HookedCli) -> bool:
    by_event = _read(cli).content.get("hooks", {})
    return all(
        cli.trusts(event, hook) for event in by_event for hook in _hooks_in(cli, by_event[event]) if _ours(cli, hook)
    )


def _read(cli: HookedCli) -> Document:
    path = cli.settings_path()
    try:
        document = Document(path)
        by_event = document.content.get("hooks", {})
        if not isinstance(by_event, dict):
            raise Invalid('"hooks" is not an object')
        for event in cli.events.values():
            if not isinstance(by_event.get(event, []), list):
                raise Invalid(f'"{event}" under "hooks" is not a list')
    except Invalid as error:
        by_hand = f"mend it, or edit it by hand: `assist hook install {cli.name} --print` shows the hooks"
        raise Invalid(f"{path} cannot be used: {error}", f"nothing was changed; {by_hand}") from None
    return document


def _installed(cli: HookedCli, document: Document) -> dict[str, Installed]:
    return {
        event: found
        for event, listed in document.content.get("hooks", {}).items()
        for hook in _hooks_in(cli, listed)
        if (found := _ours(cli, hook))
    }


def _hooks_in(cli: HookedCli, listed: object) -> list[dict[str, Any]]:
    objects = _objects(listed)
    return [hook for group in objects for hook in _objects(group.get("hooks"))] if cli.has_groups else objects


def _objects(listed: object) -> list[dict[str, Any]]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _ours(cli: HookedCli, hook: object) -> Installed | None:
    return Installed.read(hook.get(cli.command_key), cli.name) if isinstance(hook, dict) else None


def _strip(cli: HookedCli, entry: Any) -> bool:
    """Takes our hooks out of one of an event's entries. True if they were all of it."""
    if not any(_ours(cli, hook) for hook in _hooks_in(cli, [entry])):
        return False
    if cli.has_groups:
        entry["hooks"] = [hook for hook in entry["hooks"] if not _ours(cli, hook)]
    return not (cli.has_groups and entry["hooks"])
