"""The weights registry, the network runtime and one file per pretrained network."""
