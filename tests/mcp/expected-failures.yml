# Only features that Skillyard does not offer. An entry that starts to pass fails the run.
server:
  # Prompts: the catalog holds tools and skills only.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - caching:sep-2549-prompts-list-caching-hints
  - input-required-result-non-tool-request

  # Completions: they complete the arguments of prompts and of browsable resources.
  - completion-complete

  # Resources at addresses of a tenant's choice, here test://. Ours are skills' files and calls' artifacts.
  - resources-read-text
  - resources-read-binary
  - resources-templates-read

  # Elicitation, sampling and roots: a call never asks its caller for input, so it needs no client capability.
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
