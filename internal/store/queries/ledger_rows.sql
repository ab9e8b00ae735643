-- Without FINAL, rows show that a merge would hide, or let win.
SELECT * FROM {table:Identifier}
