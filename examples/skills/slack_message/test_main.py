import functools

import httpx
import pytest
from main import handler


def slack_answers(monkeypatch, reply):
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=reply))
    monkeypatch.setattr(httpx, "AsyncClient", functools.partial(httpx.AsyncClient, transport=transport))


async def test_gives_the_id_of_the_message(monkeypatch):
    slack_answers(monkeypatch, {"ok": True, "ts": "1.2"})
    assert await handler({"channel": "#team", "text": "Hello"}) == {"ts": "1.2"}


async def test_a_refusal_is_a_failure(monkeypatch):
    slack_answers(monkeypatch, {"ok": False, "error": "channel_not_found"})
    with pytest.raises(ValueError, match="channel_not_found"):
        await handler({"channel": "#nowhere", "text": "Hello"})
