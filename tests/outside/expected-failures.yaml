server:
  # Before 2026, a server asks its client by a request of its own, whose answer must come back to
  # the same process. We keep no sessions, so that any replica can answer any request. Over stdio
  # and SSE these work, and so do the 2026 ways of asking (input-required-result-*).
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # A subscription or a log level would be session state too, and no server offers either.
  - resources-subscribe
  - resources-unsubscribe
  - logging-set-level
  - tools-call-with-logging  # it begins by setting the level
