SELECT body FROM standing_spans
