from matplotlib.figure import Figure

from resus.evaluate.confounding import Sensitivity
from resus.evaluate.estimate import Interval
from resus.report.policy.confounding import section

GAIN = Interval(0.02, 0.01, 0.03)


def blocks(sensitivity, action):
    return section(sensitivity, action, "Why.").blocks[1:]


def test_a_bias_is_quoted_only_while_it_is_smaller_than_the_gain():
    weak, _ = blocks(Sensitivity(GAIN, 0.01, {"Age": (2, 2)}), "leaving")
    strong, _ = blocks(Sensitivity(GAIN, 0.2, {"Age": (4, 8)}), "leaving")
    assert weak.endswith("by about 0.5 points.")
    assert strong.endswith("as strong would account for the whole difference.")


def test_factors_that_lie_together_are_named_in_the_legend():
    measured = dict.fromkeys("abcde", (2, 3))
    canvas = Figure(layout="constrained")
    blocks(Sensitivity(GAIN, 0.01, measured), "leaving")[1].draw(canvas)
    named = [text.get_text() for text in canvas.legends[0].get_texts()]
    assert named[2:] == [*"abcd", "Other recorded factors"] and not canvas.axes[0].texts
