"""A blind user study: the page that raters get, and the key that stays with its maker."""
