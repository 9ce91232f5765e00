"""The reference generator. Its entries are `prepare`, `train`, `render` and `settings`."""
