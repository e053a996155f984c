"""The share of some answers that will be right, with its range."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.protocol import Floats, Ints

_DRAWS = 10_000
# What the tests of the pretrained model are worth in a library that they did not include. The range that so
# many trials give is about as wide as the spread between the public sets.
_PRETRAINED_TRIALS = 20


@dataclass(frozen=True)
class Answers:
    """Some answers' scores. Those with one number in `trials`, as of an album, stand or fall together."""

    scores: Floats
    trials: Ints

    def effective_count(self) -> float:
        """Return Kish's effective sample size: ten albums of equal length are ten trials."""
        sizes = np.unique(self.trials, return_counts=True)[1]
        return len(self.trials) ** 2 / max(int(sizes @ sizes), 1)


def expected_precision(
    answers: Answers, tested: Answers, right: Floats, pretrained: float = 0
) -> tuple[float, float, float]:
    """Return the share of the `answers` that should be right, and the ends of its 95% range.

    The share is the mean score, less what answers with such scores fell short by in cross-validation. Those
    are `tested`, and `right` has 1 or 0 for each. `pretrained` is the part of the answers that owes little
    to the labels. The range is beta-binomial, so it allows for chance both in the tests and in the answers.
    """
    alike = tested.scores >= answers.scores.min() - 0.05
    shortfall = max(float((tested.scores - right)[alike].mean()), 0) if alike.any() else 0
    share = max(float(answers.scores.mean()) - (1 - pretrained) * shortfall, 0)
    own_tests = max(Answers(tested.scores[alike], tested.trials[alike]).effective_count(), 1)
    tests = 1 / ((1 - pretrained) ** 2 / own_tests + pretrained**2 / _PRETRAINED_TRIALS)
    chance, trials = np.random.default_rng(0), round(answers.effective_count())
    rates = chance.beta(share * tests + 0.5, (1 - share) * tests + 0.5, _DRAWS)
    low, high = np.quantile(chance.binomial(trials, rates) / trials, [0.025, 0.975])
    return share, min(float(low), share), max(float(high), share)
