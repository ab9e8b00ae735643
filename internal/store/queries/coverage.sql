SELECT body FROM coverage_spans FINAL
