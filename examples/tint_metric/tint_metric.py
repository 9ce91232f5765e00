"""A metric of your own: how far the mean colour of each frame is from the real frame's."""

from tfgeval import Metric, Option, PairFeature, Pairs, Rows, Runtime, Timed


class Tint(PairFeature[Timed]):
    id = "example_tint"
    tint_step: Option[int] = 1  # look at every Nth pixel: --metric-option tint_step=4

    def extract(self, runtime: Runtime, pairs: Pairs) -> Timed:
        step, gaps = self.tint_step, []
        for real, made in zip(pairs.reference.pixels, pairs.generated.pixels, strict=True):
            gap = real[::step, ::step].mean(axis=(0, 1)) - made[::step, ::step].mean(axis=(0, 1))
            gaps.append(abs(gap).max())
        return Timed(pairs.time, gaps)


TINT = Metric(
    name="tint",
    summary="How far the mean colour is from the real frame's",
    aspect="picture",
    unit="levels",
    direction="lower",
    inputs=(Tint(),),
    measure=lambda gaps: Rows(gaps.time, gaps.value),
    tolerance=0.5,
)
