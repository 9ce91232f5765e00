"""How the files in `graphs/` are made. It needs the `test` extra, and scoring never imports it."""
