"""Scoring protocols, installed as the data of `tfgeval.protocols`."""
