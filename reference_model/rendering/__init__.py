"""How every generator is rendered: rays into colours, and frames into a run folder."""
