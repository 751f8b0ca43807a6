"""The errors that each CLI's service sends. They are scripted, not recorded from the services."""

import time

from support.lab.protocols import Refusal

RESET_SECONDS = 3 * 3600
_AT_ONCE = {"retry-after": 0, "retry-after-ms": 10}  # so that a CLI's own retries are soon over


def refusal(cli, name):
    """`name` is quota, credit, login, overload or model."""
    reset = int(time.time()) + RESET_SECONDS
    if cli == "claude":
        return _anthropic(name, reset)
    return _google(name) if cli == "gemini" else _openai(cli, name, reset)


def _anthropic(name, reset):
    status, kind, message = {
        "quota": (429, "rate_limit_error", "This request would exceed your account's rate limit."),
        "credit": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        "login": (401, "authentication_error", "invalid x-api-key"),
        "overload": (529, "overloaded_error", "Overloaded"),
        "model": (404, "not_found_error", "model: none"),
    }[name]
    limit = {"status": "rejected", "reset": reset, "representative-claim": "five_hour"}
    headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in limit.items()} if name == "quota" else {}
    return Refusal(status, {"type": "error", "error": {"type": kind, "message": message}}, headers)


def _google(name):
    code, status, message = {
        "quota": (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        "credit": (400, "FAILED_PRECONDITION", "Please check your plan and billing details."),
        "login": (401, "UNAUTHENTICATED", "Request had invalid authentication credentials."),
        "overload": (503, "UNAVAILABLE", "The model is overloaded."),
        "model": (404, "NOT_FOUND", "models/none is not found for API version v1beta."),
    }[name]
    daily = {
        "@type": "type.googleapis.com/google.rpc.QuotaFailure",
        "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
    }
    details = [daily] if name == "quota" else []
    return Refusal(code, {"error": {"code": code, "status": status, "message": message, "details": details}})


def _openai(cli, name, reset):
    quotas = {
        "codex": (429, "usage_limit_reached", "The usage limit has been reached"),
        "copilot": (402, "quota_exceeded", "You have no quota"),
        "opencode": (429, "rate_limit_exceeded", "Rate limited"),
    }
    status, kind, message = {
        "quota": quotas[cli],
        "credit": (429, "insufficient_quota", "You exceeded your quota, please check your plan and billing details."),
        "login": (401, "invalid_api_key", "Incorrect API key provided"),
        "overload": (503, "server_is_overloaded", "Overloaded"),
        "model": (404, "model_not_found", "The model `none` does not exist"),
    }[name]
    plan = {"plan_type": "plus", "resets_at": reset} if kind == "usage_limit_reached" else {}
    return Refusal(status, {"error": {"type": kind, "code": kind, "message": message, **plan}}, _AT_ONCE)
