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
  # Not declared: logging, and subscriptions to resources.
  - logging-set-level
  - tools-call-with-logging
  - resources-subscribe
  - resources-unsubscribe
  # A guest cannot ask the client for anything.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # Warnings only: the address binds the chat, so we give out no session id, which is optional.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
  - server-sse-polling:server-sse-polling-session
