"""Which metrics a table shows first, and which it leaves for those who ask."""

from collections.abc import Mapping

from tfgeval.results.model import MetricResult, Result

SCORES = ("sync_score", "motion_score", "picture_score")
ASPECTS = ("sync", "motion", "picture", "identity", "voice", "timing", "other")
BROAD_PROTOCOLS = ("standard", "fast", "one-shot")
"""These measure more than a table can show. Any other list of metrics is somebody's choice of columns."""
MAIN = {
    *SCORES,
    *("av_offset", "sync_corr", "lse_c", "lse_d", "lmd_mesh_norm", "coarticulation"),
    *("psnr", "ssim", "lpips", "lpips_vgg", "fid", "fid_tv", "fvd", "identity", "identity_dino", "fps"),
}
MAIN_IN_ONE_SHOT = {"head_diversity", "expression_fid"}


def section(name: str, about: MetricResult) -> str:
    return "overall" if name in SCORES else about.aspect if about.aspect in ASPECTS else "other"


def in_order(metrics: Mapping[str, MetricResult]) -> list[str]:
    """The three scores, and then the others by aspect."""
    others = [name for name in metrics if name not in SCORES]
    by_aspect = sorted(others, key=lambda name: ASPECTS.index(section(name, metrics[name])))
    return [name for name in SCORES if name in metrics] + by_aspect


def main_metrics(result: Result) -> list[str]:
    """Those with a value that a table shows unasked, in the protocol's order."""
    measured = [name for name, metric in result.metrics.items() if metric.value is not None]
    return [name for name in measured if is_main(name, result)] or measured


def is_main(name: str, result: Result) -> bool:
    if result.protocol.name not in BROAD_PROTOCOLS:
        return True
    return name in MAIN or (result.task == "one-shot" and name in MAIN_IN_ONE_SHOT)
