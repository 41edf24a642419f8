import asyncio
import json
import os
import pickle
import warnings

import httpx
import pytest
from skillyard import AsyncSkillyard, Skillyard, SkillyardError, errors, if_unchanged

HOLD_ECHO = {"rules": [{"tool": "echo", "effect": "ask"}]}


class LosingTransport(httpx.HTTPTransport):
    """Delivers every request, and loses the replies to the first few."""

    def __init__(self, losses):
        super().__init__()
        self.losses = losses

    def handle_request(self, request):
        response = super().handle_request(request)
        self.losses -= 1
        if self.losses < 0:
            return response
        response.read()
        raise httpx.ReadError("lost")


def lossy(key, losses, **options):
    return Skillyard(key=key, http={"transport": LosingTransport(losses)}, **options)


def test_calls_and_lists(client):
    for number in range(3):
        call = client.call("calculate", {"expression": f"{number} * 21"}, user="ana")
    assert (call["status"], call["output"], call["user"]) == ("succeeded", "2 * 21 = 42", "ana")
    assert len(client.list_all("/v1/calls", query={"limit": 2})) == 3
    assert client.tools("calculate")[0]["name"] == "calculate"
    assert client.call("calculate", {"expression": "1 +"})["status"] == "failed"
    with pytest.raises(TypeError, match="dryrun"):
        client.call("echo", {"message": "a"}, dryrun=True)


def test_refusals_are_raised_by_code(client):
    with pytest.raises(errors.ToolNotFoundError) as refusal:
        client.call("nothing")
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.code, copy.status, str(copy)) == ("tool_not_found", 404, copy.problem["error"])
    with pytest.raises(errors.InvalidRequestError):
        client.get_file("../keys")
    _, etag = client.get_versioned("/v1/policy")
    client.put("/v1/policy", body=HOLD_ECHO, headers=if_unchanged(etag))
    with pytest.raises(errors.StaleEditError):
        client.put("/v1/policy", body=HOLD_ECHO, headers=if_unchanged(etag))


def test_a_lost_reply_is_retried_only_where_that_is_safe(client, key):
    assert lossy(key, 2).call("echo", {"message": "once"})["output"] == "once"
    with pytest.raises(errors.UnreachableError) as outage:
        lossy(key, 1, retries=0).call("echo", {"message": "later"})
    client.call("echo", {"message": "later"}, idempotency_key=outage.value.idempotency_key)
    assert len(client.list_all("/v1/calls")) == 2
    with pytest.raises(errors.UnreachableError):
        lossy(key, 1).post("/v1/keys", body={"name": "ci", "role": "agent"})
    assert len(client.list_all("/v1/keys")) == 2


def test_a_wait_outlasts_an_outage_or_names_the_call(client, key):
    call_id = client.call("echo", {"message": "a"})["id"]
    assert lossy(key, 2, retries=0).wait(call_id)["output"] == "a"
    with pytest.raises(SkillyardError) as outage:
        lossy(key, 1, retries=0, outage_seconds=0).wait(call_id)
    assert outage.value.call_id == call_id


def test_files_and_artifacts(client, key, tmp_path):
    source, copy = tmp_path / "source", tmp_path / "copy"
    source.write_bytes(os.urandom(1_000_000))
    assert lossy(key, 1).put_file("/data/a b/é#1.bin", source, user="ana")["size"] == 1_000_000
    client.save_file("a b/é#1.bin", copy, user="ana")
    client.delete_file("a b/é#1.bin", user="ana")
    with pytest.raises(errors.NotFoundError):
        client.save_file("a b/é#1.bin", copy, user="ana")
    assert (copy.read_bytes(), len(list(tmp_path.iterdir()))) == (source.read_bytes(), 2)
    [artifact] = client.call("echo", {"message": "x" * 20_000})["artifacts"]
    assert client.download(artifact) == b"x" * 20_000


def test_uploads(client):
    skill = {"files": {"SKILL.md": "---\nname: guide\ndescription: A guide.\n---\nText."}}
    assert client.install_skill(skill)["name"] == "guide"
    assert client.install_skill(skill, enabled=False, repeatable=True)["enabled"] is False
    assert client.get("/v1/skills/{name}", params={"name": "guide"})["repeatable"] is True
    assert client.delete("/v1/skills/{name}", params={"name": "guide"}) is None
    manifest = json.dumps({"kind": "skill", "name": "guide", "version": "1.0.0"})
    with pytest.raises(errors.NoPublisherKeyError):
        client.post(
            "/api/v1/publish", form={"bundle": b"\x1f\x8b", "signature": "AA==", "manifest_json": manifest}
        )


def test_the_async_client_follows_a_held_call_and_moves_files(key, tmp_path):
    async def run():
        async with AsyncSkillyard(key=key) as client:
            await client.put("/v1/policy", body=HOLD_ECHO)
            held = await client.call("echo", {"message": "one\u2028two"})
            waiting = asyncio.create_task(client.wait(held))
            statuses = []
            async for event in client.follow(held["id"]):
                statuses.append(event["data"].get("status"))
                if len(statuses) == 1:
                    await client.approve(held["id"], "Fine.")
            assert (statuses[0], statuses[-1]) == ("awaiting_approval", "succeeded")
            assert (await waiting)["output"] == "one\u2028two"
            (tmp_path / "a").write_text("text")
            await client.put_file("a", tmp_path / "a")
            assert await client.get_file("a") == b"text"

    asyncio.run(run())


def test_the_local_admin_key_goes_only_to_the_local_server(key, tmp_path, monkeypatch):
    url = os.environ["SKILLYARD_URL"]
    (tmp_path / "keys").mkdir()
    (tmp_path / "keys/admin").write_text(f"{key}\n")
    (tmp_path / "server.json").write_text(json.dumps({"url": url}))
    monkeypatch.setenv("SKILLYARD_HOME", str(tmp_path))
    monkeypatch.delenv("SKILLYARD_URL")
    assert Skillyard().get("/v1/me")["role"] == "admin"
    for other in (Skillyard(url), Skillyard(key=None)):
        with pytest.raises(errors.UnauthenticatedError):
            other.get("/v1/me")


def test_misplaced_options_are_refused(client):
    client.put("/v1/secrets/{name}", params={"name": "X"}, body={"value": "the tenant's"})
    with pytest.raises(errors.InvalidRequestError, match="has no {user}"):
        client.delete("/v1/secrets/{name}", params={"name": "X", "user": "ana"})
    with pytest.raises(TypeError, match="user is not an option"):
        client.delete("/v1/secrets/{name}", params={"name": "X"}, user="ana")
    with pytest.raises(TypeError, match="json is not an option"):
        client.post("/v1/keys", json={})
    assert len(client.list_all("/v1/secrets")) == 1


def test_a_followed_stream_that_is_cut_names_its_call(client):
    client.put("/v1/policy", body=HOLD_ECHO)
    key = client.post("/v1/keys", body={"name": "agent", "role": "agent"})
    with Skillyard(key=key["key"]) as agent:
        held = agent.call("echo", {"message": "one"})
        events = agent.follow(held["id"])
        next(events)
        client.delete("/v1/keys/{id}", params={"id": key["id"]})
        with pytest.raises(SkillyardError, match="ended before the call did") as raised:
            list(events)
    assert raised.value.call_id == held["id"]


def test_a_stream_warns_of_a_misspelt_type(client):
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=r"call\.finished"):
        next(client.events("/v1/events", query={"type": "call.finshed"}))
