"""The commands `tfgeval avist`, `tfgeval talk3d` and `tfgeval cclcap`."""
