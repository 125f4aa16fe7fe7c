"""Which clips make a batch: set repeats, per-batch quotas and class coverage."""

import numpy as np

FREE = -1
QUOTA_BATCH = 16  # quotas are stated for a batch of this size


class Sampler:
    """An example is a clip, perhaps with a second one superposed. Either counts for its set and classes."""

    def __init__(
        self, sets: np.ndarray, tags: np.ndarray, repeats: list[float], quotas: list[int], batch_size: int
    ) -> None:
        """`sets` (clips,) and `tags` (clips, classes) describe the clips; `repeats` and `quotas` the sets."""
        self.sets, self.tags, self.batch_size = sets, tags, batch_size
        self.weights = np.array(repeats, float)[sets]
        self.members = [np.flatnonzero(sets == number) for number in range(len(repeats))]
        wanted = np.array(
            [quota * bool(len(clips)) for quota, clips in zip(quotas, self.members, strict=True)]
        )
        self.quotas = wanted * batch_size // max(QUOTA_BATCH, wanted.sum())
        self.classes = np.flatnonzero(tags.any(0))
        self.cumulative = self.weights.cumsum()
        self.holders = [np.flatnonzero(column) for column in tags.T]

    def draw(self, rng: np.random.Generator, step: int, used: np.ndarray) -> np.ndarray:
        """Clips for the (2, batch) places, of which the `used` ones count: drawn by repeats, then mended."""
        clips = self.cumulative.searchsorted(rng.random(used.shape) * self.cumulative[-1], "right")
        bound = np.full(used.shape, FREE)  # the set that a place must keep to
        for number in np.flatnonzero(self.quotas):
            self.meet_quota(rng, clips, used, bound, number)
        locked = ~used
        for column in self.classes_due(step):
            self.cover(rng, clips, used, bound, locked, column)
        return clips

    def classes_due(self, step: int) -> np.ndarray:
        """All classes, or half a batch of them in rotation when a batch cannot hold all."""
        if len(self.classes) <= self.batch_size:
            return self.classes
        count = self.batch_size // 2
        return self.classes.take(step * count + np.arange(count), mode="wrap")

    def meet_quota(
        self, rng: np.random.Generator, clips: np.ndarray, used: np.ndarray, bound: np.ndarray, number: int
    ) -> None:
        free = used & (bound == FREE)
        fitting = free & (self.sets[clips] == number)
        examples = np.lexsort((~free.any(0), ~fitting.any(0)))[: self.quotas[number]]
        for example in examples:
            place = (fitting if fitting[:, example].any() else free)[:, example].argmax(), example
            if not fitting[place]:
                clips[place] = rng.choice(self.members[number])
            bound[place] = number

    def cover(
        self,
        rng: np.random.Generator,
        clips: np.ndarray,
        used: np.ndarray,
        bound: np.ndarray,
        locked: np.ndarray,
        column: int,
    ) -> None:
        holding = used & self.tags[clips, column]
        if holding.any():
            locked.flat[(holding & locked if (holding & locked).any() else holding).argmax()] = True
            return
        open_places = np.flatnonzero(~locked)
        for place in open_places[np.argsort(bound.flat[open_places], kind="stable")]:
            holders = self.holders[column]
            if bound.flat[place] != FREE:
                holders = holders[self.sets[holders] == bound.flat[place]]
            if len(holders):
                weights = self.weights[holders]
                clips.flat[place], locked.flat[place] = rng.choice(holders, p=weights / weights.sum()), True
                return


class KindSampler:
    """A fixed number of examples of each kind of label. A superposed clip is of its example's kind."""

    def __init__(self, kinds: np.ndarray, parts: list[float], batch_size: int) -> None:
        """`kinds` (clips,) index `parts`. Every kind that has clips and a part gets at least one example."""
        self.batch_size, present = batch_size, [kind for kind in np.unique(kinds) if parts[kind]]
        self.members = [np.flatnonzero(kinds == kind) for kind in present]
        wanted, self.counts = np.array(parts, float)[present], np.ones(len(present), int)
        for _ in range(batch_size - len(present)):
            self.counts[(wanted / wanted.sum() * batch_size - self.counts).argmax()] += 1

    def draw(self, rng: np.random.Generator, step: int, used: np.ndarray) -> np.ndarray:
        parts = zip(self.members, self.counts, strict=True)
        return np.hstack([rng.choice(clips, (2, count)) for clips, count in parts])
