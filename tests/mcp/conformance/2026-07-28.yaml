server:
  # Not declared: prompts and completions.
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - completion-complete
  # The only resources are pages: text, at fixed addresses.
  - resources-read-binary
  - resources-templates-read
  # A guest returns one result, and reports nothing before it.
  - tools-call-with-progress
  # It wants the schema as written, and a model is shown the portable one (T3).
  - json-schema-2020-12
  # The part about prompts.
  - caching:sep-2549-prompts-list-caching-hints
  # No tool has `x-mcp-header`, which the portable schema leaves out.
  - http-custom-header-server-validation
  # A guest cannot ask the client for anything, so no tool needs a capability of the client.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - input-required-result-basic-elicitation
  - input-required-result-basic-list-roots
  - input-required-result-basic-sampling
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
  - input-required-result-missing-input-response
  - input-required-result-multi-round
  - input-required-result-multiple-input-requests
  - input-required-result-non-tool-request
  - input-required-result-request-state
  - input-required-result-result-type
  - input-required-result-tampered-state
