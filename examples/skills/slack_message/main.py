import os

import httpx


async def handler(params: dict[str, str]) -> dict[str, str]:
    # The variable holds a placeholder. Skillyard swaps in the token on the way to Slack.
    headers = {"Authorization": f"Bearer {os.environ['SLACK_BOT_TOKEN']}"}
    async with httpx.AsyncClient() as client:
        response = await client.post("https://slack.com/api/chat.postMessage", headers=headers, json=params)
    reply = response.raise_for_status().json()
    if not reply["ok"]:
        raise ValueError(f"Slack refused the message: {reply['error']}")
    return {"ts": reply["ts"]}
