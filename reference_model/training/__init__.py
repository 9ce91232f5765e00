"""How every generator is trained: its schedule, the loop, checkpoints and previews."""
