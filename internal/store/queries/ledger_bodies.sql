SELECT body FROM {table:Identifier} FINAL
