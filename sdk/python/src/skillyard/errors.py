# Generated from the list of error codes by `npm run docs`. Change that, not this file.
# ruff: noqa: E501, I001, UP028

from ._error import SkillyardError


class ArtifactRedactedError(SkillyardError):
    code = "artifact_redacted"


class BadBundleError(SkillyardError):
    code = "bad_bundle"


class BadRequestError(SkillyardError):
    code = "bad_request"


class BadSignatureError(SkillyardError):
    code = "bad_signature"


class ConflictError(SkillyardError):
    code = "conflict"


class EgressRefusedError(SkillyardError):
    code = "egress_refused"


class ForbiddenError(SkillyardError):
    code = "forbidden"


class GenerationFailedError(SkillyardError):
    code = "generation_failed"


class IdempotencyConflictError(SkillyardError):
    code = "idempotency_conflict"


class InputUnavailableError(SkillyardError):
    code = "input_unavailable"


class InstanceEndedError(SkillyardError):
    code = "instance_ended"


class InternalError(SkillyardError):
    code = "internal"


class InvalidArgumentsError(SkillyardError):
    code = "invalid_arguments"


class InvalidPolicyError(SkillyardError):
    code = "invalid_policy"


class InvalidRequestError(SkillyardError):
    code = "invalid_request"


class InvalidSkillError(SkillyardError):
    code = "invalid_skill"


class MethodNotAllowedError(SkillyardError):
    code = "method_not_allowed"


class ModelFailedError(SkillyardError):
    code = "model_failed"


class ModelNotSetError(SkillyardError):
    code = "model_not_set"


class NoPublisherKeyError(SkillyardError):
    code = "no_publisher_key"


class NoSourceError(SkillyardError):
    code = "no_source"


class NotConnectedError(SkillyardError):
    code = "not_connected"


class NotFoundError(SkillyardError):
    code = "not_found"


class NotPendingError(SkillyardError):
    code = "not_pending"


class OutOfMemoryError(SkillyardError):
    code = "out_of_memory"


class OutputLimitError(SkillyardError):
    code = "output_limit"


class PolicyDeniedError(SkillyardError):
    code = "policy_denied"


class PreviewRequiredError(SkillyardError):
    code = "preview_required"


class ProcessExitedError(SkillyardError):
    code = "process_exited"


class PublisherKeyChangedError(SkillyardError):
    code = "publisher_key_changed"


class RateLimitedError(SkillyardError):
    code = "rate_limited"


class RegistrationFailedError(SkillyardError):
    code = "registration_failed"


class ReviewRequiredError(SkillyardError):
    code = "review_required"


class SandboxFailedError(SkillyardError):
    code = "sandbox_failed"


class SandboxUnavailableError(SkillyardError):
    code = "sandbox_unavailable"


class SecretMissingError(SkillyardError):
    code = "secret_missing"


class SecretNotBoundError(SkillyardError):
    code = "secret_not_bound"


class StaleBaseError(SkillyardError):
    code = "stale_base"


class StaleEditError(SkillyardError):
    code = "stale_edit"


class StorageUnavailableError(SkillyardError):
    code = "storage_unavailable"


class TenantBusyError(SkillyardError):
    code = "tenant_busy"


class TestsFailedError(SkillyardError):
    code = "tests_failed"


class TierNotAllowedError(SkillyardError):
    code = "tier_not_allowed"


class TooLargeError(SkillyardError):
    code = "too_large"


class TooManyInstancesError(SkillyardError):
    code = "too_many_instances"


class TooManyUnfinishedError(SkillyardError):
    code = "too_many_unfinished"


class ToolNotAllowedError(SkillyardError):
    code = "tool_not_allowed"


class ToolNotFoundError(SkillyardError):
    code = "tool_not_found"


class ToolUnavailableError(SkillyardError):
    code = "tool_unavailable"


class UnauthenticatedError(SkillyardError):
    code = "unauthenticated"


class UnavailableError(SkillyardError):
    code = "unavailable"


class UnloadableError(SkillyardError):
    code = "unloadable"


class UnreachableError(SkillyardError):
    code = "unreachable"


class UnsupportedMediaTypeError(SkillyardError):
    code = "unsupported_media_type"


class UpstreamFailedError(SkillyardError):
    code = "upstream_failed"


class WorkspaceFullError(SkillyardError):
    code = "workspace_full"
