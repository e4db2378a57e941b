"""Every score of every model on one image."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from popout.analysis.density import Floats, density_map
from popout.analysis.images import Image
from popout.saliency import confounds
from popout.saliency.classic import Picture, resized
from popout.saliency.material import Fixations, Viewing
from popout.saliency.metrics import SaliencyMap, earth_movers_distance
from popout.saliency.models import HUMANS, FunctionModel, Model

RANK_STEP_PX = 4  # scores that rank every pixel read each fourth one, across and down
RECALLS = np.linspace(0.05, 1, 20)
EMD_COLUMNS = 32
CEILING_GROUPS = 10
CEILING_FLOOR = 0.01  # the share of the observers' map that is spread evenly, or KL would explode
SWEEP_NEGATIVES = 5000

Row = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Options:
    emd: bool = False
    rescale: bool = True
    battery: bool = True


@dataclass
class ImageScores:
    """Rows for each of several tables, and a small copy of each model's map."""

    tables: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))
    maps: dict[str, Floats] = field(default_factory=dict)


class ImageScorer:
    def __init__(self, name: str, image: Image, viewings: list[Viewing], options: Options) -> None:
        self.name, self.image, self.viewings, self.options = name, image, viewings, options
        self.picture: Picture = np.asarray(image.picture())
        self.coarse = confounds.coarse_shape(image.shape, image.entry.px_per_deg)
        mask = image.mask()
        self.step = RANK_STEP_PX if mask[::RANK_STEP_PX, ::RANK_STEP_PX].any() == mask.any() else 1
        self.target = np.flatnonzero(mask)
        self.stepped_target = np.flatnonzero(mask[:: self.step, :: self.step])
        self.coarse_target = np.flatnonzero(resized(mask.astype(np.float32), self.coarse))
        self._coarse_fixations = [
            (
                own.pixels(self.coarse),
                others.pixels(self.coarse)[:: len(others.number) // SWEEP_NEGATIVES + 1],
            )
            for _, own, others in viewings
        ]
        self.scores = ImageScores()

    def score(self, models: Sequence[Model]) -> ImageScores:
        densities = [self._density(viewing.own, self.image.shape) for viewing in self.viewings]
        humans = [(density, self._stepped(density)) for density in densities]
        for model in models:
            saliency = model.map_of(self.name, self.picture)
            stepped = self._stepped(saliency)
            by_mask = self._by_mask(model.name, saliency, stepped)
            for viewing, (density, stepped_density) in zip(self.viewings, humans, strict=True):
                fixated = np.unique(viewing.own.pixels(saliency.shape))
                scores = self._by_fixation(model.name, viewing, [(saliency, viewing.own)]) | {
                    **self._by_density(saliency, density),
                    "spearman": stepped.spearman(stepped_density),
                    "fixation_ap": float(saliency.precision_at(fixated).mean()),
                }
                self._add_image(model.name, viewing.task, scores | by_mask)
            if not self.viewings:
                self._add_image(model.name, self.image.entry.task, by_mask)
            self._sweep(model, saliency)
        for viewing, human in zip(self.viewings, humans, strict=True):
            scores = self._ceiling(viewing) | self._by_mask(HUMANS, *human)
            self._add_image(HUMANS, viewing.task, scores)
            self.scores.maps[HUMANS] = confounds.coarsened(human[0], self.coarse)
        return self.scores

    def _add(self, table: str, model: str, **cells: Any) -> None:
        self.scores.tables[table].append({"model": model, "image": self.name, **cells})

    def _add_image(self, model: str, task: str, scores: Row) -> None:
        about = {"type", "type_name", "subtype", "level", "psi", "difficulty"}
        self._add(
            "images", model, task=task, **self.image.entry.model_dump(include=about), **scores
        )

    def _stepped(self, saliency: SaliencyMap) -> SaliencyMap:
        return SaliencyMap(saliency.values[:: self.step, :: self.step])

    def _density(
        self, fixations: Fixations, shape: tuple[int, ...], floor: float = 0
    ) -> SaliencyMap:
        sigma_px = self.image.sigma_px * shape[1] / self.image.shape[1]
        density = density_map(fixations.xy(shape), shape, sigma_px)
        return SaliencyMap(density * (1 - floor) + floor / density.size if floor else density)

    def _by_mask(self, model: str, saliency: SaliencyMap, stepped: SaliencyMap) -> Row:
        if not len(self.target):
            return {}
        precision = stepped.precision_at(self.stepped_target)
        for recall in RECALLS:
            reached = int(np.ceil(recall * len(precision) - 1e-9)) - 1
            self._add(
                "precision_recall", model, recall=round(recall, 2), precision=precision[reached]
            )
        return {
            **saliency.index_in(self.target),
            "mask_auc": float(stepped.auc_at(self.stepped_target).mean()),
            "mask_ap": float(precision.mean()),
        }

    def _by_fixation(
        self, model: str, viewing: Viewing, predictions: list[tuple[SaliencyMap, Fixations]]
    ) -> Row:
        """Score fixations on the map that goes with each, overall and by their number.

        Early fixations are the most central, so each number is shuffled with its own kind.
        """
        others = viewing.others.pixels(predictions[0][0].shape)
        alike = {n: others[viewing.others.number == n] for n in np.unique(viewing.own.number)}
        parts = []
        for saliency, fixations in predictions:
            pixels, among_alike = fixations.pixels(saliency.shape), np.empty(len(fixations.number))
            for n in np.unique(fixations.number):
                chosen = fixations.number == n
                among_alike[chosen] = saliency.auc_at(pixels[chosen], alike[n])
            scored = (
                saliency.auc_at(pixels),
                saliency.auc_at(pixels, others),
                saliency.nss_at(pixels),
            )
            parts.append([*scored, among_alike, fixations.number])
        auc, shuffled, nss, among_alike, numbers = np.hstack(parts)

        def means(chosen: Any, shuffled: Floats) -> Row:
            each = {"auc": auc[chosen], "shuffled_auc": shuffled[chosen], "nss": nss[chosen]}
            return {"fixations": len(each["auc"])} | {k: float(v.mean()) for k, v in each.items()}

        for n in alike:
            scores = means(numbers == n, among_alike)
            self._add("numbers", model, task=viewing.task, number=int(n), **scores)
        return means(slice(None), shuffled)

    def _by_density(self, saliency: SaliencyMap, density: SaliencyMap) -> Row:
        scores = saliency.against(density)
        if self.options.emd:
            height_deg, width_deg = np.divide(self.image.shape, self.image.entry.px_per_deg)
            grid = max(1, round(EMD_COLUMNS * height_deg / width_deg)), EMD_COLUMNS
            first, second = (resized(each.distribution(), grid) for each in (saliency, density))
            cell_deg = height_deg / grid[0], width_deg / grid[1]
            scores["emd_deg"] = earth_movers_distance(first, second, cell_deg)
        return scores

    def _ceiling(self, viewing: Viewing) -> Row:
        """Predict each group of observers from the rest, and one half's map from the other's."""
        own = viewing.own
        order = np.unique(own.participant, return_inverse=True)[1]
        if not order.any():
            return {}
        groups = [order % CEILING_GROUPS == n for n in np.unique(order % CEILING_GROUPS)]
        predictions = [(self._density(own.where(~g), self.coarse), own.where(g)) for g in groups]
        halves = [own.where(order % 2 == n) for n in (0, 1)]
        both_ways = []
        for known, unknown in (halves, halves[::-1]):
            guess = self._density(known, self.coarse, CEILING_FLOOR)
            truth = self._density(unknown, self.coarse)
            both_ways.append(self._by_density(guess, truth) | {"spearman": guess.spearman(truth)})
        return self._by_fixation(HUMANS, viewing, predictions) | {
            name: (both_ways[0][name] + both_ways[1][name]) / 2 for name in both_ways[0]
        }

    def _sweep(self, model: Model, saliency: SaliencyMap) -> None:
        small = self.scores.maps[model.name] = confounds.coarsened(saliency, self.coarse)
        as_it_is = list(self._coarse_scores(small))
        for border, blur_deg, blurred in confounds.blurs(small):
            for scores in self._coarse_scores(blurred) if blur_deg else as_it_is:
                self._add("blur", model.name, border=border, blur_deg=blur_deg, **scores)
        if self.options.rescale and isinstance(model, FunctionModel):
            for scale, picture in self._smaller.items():
                rescaled = model.map_of(
                    f"{self.name} at {scale:.0%} scale (see --no-rescale)", picture
                )
                for scores in self._coarse_scores(confounds.coarsened(rescaled, self.coarse)):
                    self._add("scale", model.name, scale=scale, **scores)
            for scores in as_it_is:
                self._add("scale", model.name, scale=1.0, **scores)

    def _coarse_scores(self, values: Floats) -> Iterator[Row]:
        saliency, targets = SaliencyMap(values), len(self.coarse_target)
        if not self.viewings:
            yield {"mask_auc": float(saliency.auc_at(self.coarse_target).mean())} if targets else {}
        for own, others in self._coarse_fixations:
            auc = saliency.auc_at(np.concatenate([self.coarse_target, own]))
            yield ({"mask_auc": float(auc[:targets].mean())} if targets else {}) | {
                "auc": float(auc[targets:].mean()),
                "shuffled_auc": float(saliency.auc_at(own, others).mean()),
            }

    @cached_property
    def _smaller(self) -> dict[float, Picture]:
        return confounds.smaller_copies(self.picture)
