"""One file per metric. Its arithmetic is a plain function on arrays, reference first.

>>> from tfgeval.metrics.psnr import psnr
"""
