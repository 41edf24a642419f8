"""Validates requests against an OpenAPI 3 document with openapi-core.

Reads {document, requests} as JSON on stdin, and prints a list with each request's faults.
"""

import base64
import json
import sys
from http.cookies import SimpleCookie
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from jsonschema_path import SchemaPath
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest

Json = dict[str, Any]


def describe(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    causes = [f"{cause.json_path}: {cause.message}" for cause in getattr(error, "schema_errors", [])]
    return ("; ".join(causes) or f"{type(error).__name__}: {error}")[-300:]


def validate(document: Json, request: Json) -> list[str]:
    url = urlsplit(request["url"])
    origin = f"{url.scheme}://{url.netloc}"
    method = request["method"].lower()
    item = document["paths"][request["path"]]
    # Only its own path, since templates overlap. Credentials are added later, by the runtime.
    operation = {**item[method], "security": [], "servers": [{"url": origin}]}
    alone = {**document, "paths": {request["path"]: {**item, method: operation}}}
    headers = request["headers"]
    # It picks a reader by the document's type, and has none for a range such as */*.
    content_type = headers.get("content-type", "")
    json_types = [content_type, "*/*", "application/*"] if content_type.endswith("json") else []
    readers = dict.fromkeys(json_types, json.loads)
    # Its own reader gives bytes, which it then refuses as the string that marks a file in 3.1.
    readers["application/octet-stream"] = lambda content, **_: content.decode("latin-1")
    api = OpenAPI(
        # With no handlers, a reference to another document is not fetched.
        SchemaPath.from_dict(alone, handlers={}),
        Config(spec_validator_cls=None, extra_media_type_deserializers=readers),
    )
    mock = MockRequest(
        origin,
        method,
        unquote(url.path),
        args=parse_qsl(url.query, keep_blank_values=True),
        headers=headers,
        cookies={name: unquote(each.value) for name, each in SimpleCookie(headers.get("cookie", "")).items()},
        data=base64.b64decode(request["body"]),
        content_type=content_type,
    )
    return [describe(error) for error in api.request_validator.iter_errors(mock)]


def find_faults(document: Json, request: Json) -> list[str]:
    try:
        return validate(document, request)
    except Exception as error:
        return [f"The validator failed. {describe(error)}"]


if __name__ == "__main__":
    given = json.load(sys.stdin)
    json.dump([find_faults(given["document"], request) for request in given["requests"]], sys.stdout)
