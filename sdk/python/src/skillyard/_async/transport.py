from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from os import environ
from pathlib import Path
from typing import Any, Self, Unpack

import httpx
from anyio import sleep

from .._error import SkillyardError, create_error
from .._settings import Unset, find_gateway
from .._wire import (
    PASSING_TROUBLE,
    EventReader,
    RequestOptions,
    check_options,
    drop_none,
    fill_path,
    jitter,
    read_error,
)

FIRST_RETRY_SECONDS = 0.2
CHUNK_BYTES = 256 * 1024
# The gateway holds a request for five minutes at most.
TIMEOUT = httpx.Timeout(330, connect=10, pool=None)


async def read_chunks(file: Path) -> AsyncIterator[bytes]:
    with file.open("rb") as source:
        while chunk := source.read(CHUNK_BYTES):
            yield chunk


class AsyncTransport:
    """Untyped requests, with errors as exceptions and retries where they are safe."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None | Unset = Unset.UNSET,
        *,
        tenant: str | None = None,
        headers: Mapping[str, str] | None = None,
        retries: int = 5,
        outage_seconds: float = 120,
        http: Mapping[str, Any] | None = None,
    ) -> None:
        """`url` and `key` default to SKILLYARD_URL and SKILLYARD_KEY, and then to the local home's server.

        `tenant` is the slug that a JWT needs. `retries` is for requests that are safe to repeat, and
        `outage_seconds` is how long a wait goes on while the gateway is away. `http` holds more arguments
        for httpx's client, such as `verify` or `proxy`.
        """
        self.url, key = find_gateway(url, key)
        self.retries, self.outage_seconds = retries, outage_seconds
        own = {
            "authorization": f"Bearer {key.strip()}" if key else None,
            "skillyard-tenant": tenant or environ.get("SKILLYARD_TENANT"),
        }
        # Each waiting call holds a connection, so httpx's limit of 100 would hold up the rest.
        self._http_options = {"timeout": TIMEOUT, "limits": httpx.Limits(), **(http or {})}
        self._headers = {**drop_none(own), **(headers or {})}
        self._http = httpx.AsyncClient(headers=self._headers, **self._http_options)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def request(self, method: str, path: str, **options: Unpack[RequestOptions]) -> Any:
        """The JSON reply, or None if there is no body."""
        response = await self._fetch(method, path, options, stream=False)
        return response.json() if response.content else None

    async def get_versioned(self, path: str, **options: Unpack[RequestOptions]) -> tuple[Any, str | None]:
        """A resource and its ETag, for an edit with `headers=if_unchanged(etag)`."""
        response = await self._fetch("GET", path, options, stream=False)
        return response.json(), response.headers.get("etag")

    @asynccontextmanager
    async def send(
        self, method: str, path: str, **options: Unpack[RequestOptions]
    ) -> AsyncIterator[httpx.Response]:
        """The response with its body unread, for downloads and other replies that are not JSON."""
        response = await self._fetch(method, path, options, stream=True)
        try:
            with self._report_outage():
                yield response
        finally:
            await response.aclose()

    async def _read_pages(self, path: str, **options: Unpack[RequestOptions]) -> list[Any]:
        items = []
        while True:
            page = await self.request("GET", path, **options)
            items += page["items"]
            if not page["nextCursor"]:
                return items
            options["query"] = {**options.get("query", {}), "cursor": page["nextCursor"]}

    async def _read_events(self, path: str, **options: Unpack[RequestOptions]) -> AsyncIterator[Any]:
        options["headers"] = {**options.get("headers", {}), "accept": "text/event-stream"}
        reader = EventReader()
        async with self.send("GET", path, **options) as response:
            async for chunk in response.aiter_bytes():
                for event in reader.feed(chunk):
                    yield event

    async def _fetch(self, method: str, path: str, options: RequestOptions, stream: bool) -> httpx.Response:
        check_options(options)
        key = options.get("idempotency_key")
        retries = self.retries if method in ("GET", "PUT") or key else 0
        attempt = 0
        while True:
            try:
                return await self._fetch_once(self._build(method, path, options), stream)
            except SkillyardError as error:
                error.idempotency_key = key
                if attempt >= retries or error.code not in PASSING_TROUBLE:
                    raise
            await sleep(jitter(FIRST_RETRY_SECONDS * 2**attempt))
            attempt += 1

    async def _fetch_once(self, request: httpx.Request, stream: bool) -> httpx.Response:
        with self._report_outage():
            response = await self._http.send(request, stream=stream)
            if response.is_success:
                return response
            await response.aread()
        raise read_error(response)

    def _build(self, method: str, path: str, options: RequestOptions) -> httpx.Request:
        body, form = options.get("body"), options.get("form")
        headers = drop_none({"idempotency-key": options.get("idempotency_key")})
        content: dict[str, Any] = {"json": body}
        if isinstance(body, Path):
            headers["content-length"] = str(body.stat().st_size)
            content = {"content": read_chunks(body)}
        elif isinstance(body, bytes):
            content = {"content": body}
        elif form:
            files = {name: value for name, value in form.items() if isinstance(value, bytes)}
            content = {"files": files, "data": {name: form[name] for name in form.keys() - files}}
        return self._http.build_request(
            method,
            self.url.rstrip("/") + fill_path(path, options.get("params", {})),
            params=drop_none(options.get("query", {})) or None,
            headers={**headers, **options.get("headers", {})},
            **content,
        )

    @contextmanager
    def _report_outage(self) -> Iterator[None]:
        try:
            yield
        except httpx.UnsupportedProtocol as error:
            raise create_error("invalid_request", "The URL must start with http:// or https://.") from error
        except httpx.LocalProtocolError:
            # The cause would show the header's value, which may be the key.
            raise create_error("invalid_request", "A header or the body cannot be sent as it is.") from None
        except httpx.TransportError as error:
            raise create_error("unreachable", f"No Skillyard answers at {self.url}.") from error
