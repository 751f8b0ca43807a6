"""Points each CLI at the scripted model, with a made-up key, no telemetry and as few retries as it allows."""

import json
import os

KEY = "made-up-key"
_ARCH = {"aarch64": "arm64", "x86_64": "x64"}.get(os.uname().machine)

# Under each CLI's node_modules. No package's script was run, so two are reached by their platform's package.
PROGRAMS = {
    "claude": f"@anthropic-ai/claude-code-linux-{_ARCH}/claude",
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "copilot": ".bin/copilot",
    "opencode": f"opencode-linux-{_ARCH}/bin/opencode",
}

_CODEX = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"""


def claude(url):
    switches = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
    # A login rather than a key: only a plan has a usage limit.
    variables = {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_OAUTH_TOKEN": KEY, "CLAUDE_CODE_MAX_RETRIES": "1"}
    return {**variables, **dict.fromkeys((*switches, "DISABLE_ERROR_REPORTING"), "1")}, {}


def codex(url):
    return {"OPENAI_API_KEY": KEY}, {".codex/config.toml": _CODEX.format(url=url)}


def gemini(url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    }
    variables = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY, "GEMINI_MODEL": "gemini-2.5-pro"}
    return {**variables, "GEMINI_TELEMETRY_ENABLED": "false"}, {".gemini/settings.json": json.dumps(settings)}


def copilot(url):
    provider = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "gpt-4.1"}
    return {**provider, "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}, {}


def opencode(url):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:OPENAI_API_KEY}"},
        "models": {"m": {"cost": {"input": 4, "output": 20}}, "n": {}},
    }
    settings = {"model": "scripted/m", "autoupdate": False, "share": "disabled", "provider": {"scripted": provider}}
    features = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")
    variables = {"OPENAI_API_KEY": KEY, **{f"OPENCODE_DISABLE_{feature}": "1" for feature in features}}
    return variables, {".config/opencode/opencode.json": json.dumps(settings)}


# Each gives the variables, and the files in the home folder.
SETUPS = {setup.__name__: setup for setup in (claude, codex, gemini, copilot, opencode)}
