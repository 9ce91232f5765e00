"""Figures reported by papers, installed as the data of `tfgeval.reported`."""
