"""One file per command. Nothing else in the package prints or exits."""
