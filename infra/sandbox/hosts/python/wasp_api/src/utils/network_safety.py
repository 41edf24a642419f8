from urllib.parse import urlsplit


async def validate_url_for_request(url: str) -> str | None:
    """Gives a reason to refuse, or None. Addresses are the gate's to check, when the request is made."""
    return None if urlsplit(url).scheme in ("http", "https") else "Only http and https URLs are allowed."
