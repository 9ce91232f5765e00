"""The plan, the single pass over each clip, the cache and the executors."""
