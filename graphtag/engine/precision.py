"""The expected precision of a set of guesses, with a beta-binomial interval."""

from dataclasses import dataclass

import numpy as np

from graphtag.engine.protocol import Floats, Ints

_DRAWS = 10_000
# The number of trials that the pretrained model's own evaluation is worth in a new library. So many give
# an interval about as wide as the spread between the public data sets.
_PRETRAINED_TRIALS = 20


@dataclass(frozen=True)
class ScoredGuesses:
    """Some guesses' scores. Guesses with the same number in `trials`, such as an album's, are correlated."""

    scores: Floats
    trials: Ints

    def effective_count(self) -> float:
        """Return Kish's effective sample size: ten albums of equal length are ten trials."""
        sizes = np.unique(self.trials, return_counts=True)[1]
        return len(self.trials) ** 2 / max(int(sizes @ sizes), 1)


def expected_precision(
    guesses: ScoredGuesses, validated: ScoredGuesses, correct: Floats, pretrained: float = 0
) -> tuple[float, float, float]:
    """Return the share of the `guesses` that should be right, and the ends of its 95% interval.

    The share is their mean score, less the overconfidence that such scores showed in cross-validation.
    `validated` holds the guesses made there, and `correct` has 1 or 0 for each. `pretrained` is the share
    of the `guesses` that comes from the pretrained model, which cross-validation did not test. The interval
    allows for chance both in the validation and in the guesses themselves.
    """
    similar = validated.scores >= guesses.scores.min() - 0.05
    overconfidence = max(float((validated.scores - correct)[similar].mean()), 0) if similar.any() else 0
    share = max(float(guesses.scores.mean()) - (1 - pretrained) * overconfidence, 0)
    own_tests = max(ScoredGuesses(validated.scores[similar], validated.trials[similar]).effective_count(), 1)
    tests = 1 / ((1 - pretrained) ** 2 / own_tests + pretrained**2 / _PRETRAINED_TRIALS)
    rng, trials = np.random.default_rng(0), round(guesses.effective_count())
    rates = rng.beta(share * tests + 0.5, (1 - share) * tests + 0.5, _DRAWS)
    low, high = np.quantile(rng.binomial(trials, rates) / trials, [0.025, 0.975])
    return share, min(float(low), share), max(float(high), share)
