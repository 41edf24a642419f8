"""`npm run test:slow -- tests/sdk` starts the product, installs the package and runs these tests."""

import os
from uuid import uuid4

import pytest
from skillyard import Skillyard

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", OTEL_SDK_DISABLED="true")


@pytest.fixture
def key():
    """The admin key of a new tenant."""
    with Skillyard(key=os.environ["SKILLYARD_OPERATOR_KEY"]) as operator:
        return operator.post("/v1/tenants", body={"slug": uuid4().hex})["adminKey"]


@pytest.fixture
def client(key):
    with Skillyard(key=key) as admin:
        yield admin
