"""The rows that the statistics use: completed trials, with the exclusions applied to the times."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from popout.analysis.measures import whole, with_saliency_index
from popout.analysis.study import Study

TASKS = {"free_viewing": "free viewing", "search": "search"}


class Kind(NamedTuple):
    """One stimulus type under one task."""

    task: str
    type: int
    name: str
    trials: pd.DataFrame

    @property
    def key(self) -> str:
        return f"{self.task}.{self.type}"

    @property
    def label(self) -> str:
        return f"({self.type}) {self.name}, {TASKS[self.task]}"


@dataclass(frozen=True)
class Selection:
    study: Study

    @cached_property
    def trials(self) -> pd.DataFrame:
        """Trials without any fixation have no count of them: it is the gaze that is missing."""
        trials = self.study.trials[self.study.trials["completed"]]
        fair = ~trials["starts_on_target"] & ~trials["starts_near_target"]
        reported_ms = trials["identification_ms"].where(fair & ~trials["slow_identification"])
        return trials.assign(
            fixations=trials["fixations"].where(trials["fixations"] > 0),
            fair_start=fair,
            rt_ms=trials["localisation_ms"].where(~trials["excluded"]),
            box_rt_ms=trials["box_localisation_ms"].where(fair & ~trials["slow_box_localisation"]),
            found_ms=reported_ms.where(trials["outcome"] == "found"),
            absent_ms=reported_ms.where(~trials["target_present"]),
        ).copy()  # which joins the columns into a few blocks, from which rows are quicker to take

    @cached_property
    def fixations(self) -> pd.DataFrame:
        """Each has the saliency index of its own map; a cut one has no ``duration_ms``."""
        fixations = self._of_completed(self.study.fixations, "mask_px", "image_px")
        fixations = fixations.assign(duration_ms=whole(fixations)["duration_ms"])
        return with_saliency_index(fixations)

    @cached_property
    def saccades(self) -> pd.DataFrame:
        return self._of_completed(whole(self.study.saccades))

    @cached_property
    def kinds(self) -> list[Kind]:
        return [
            Kind(task, int(number), rows["type_name"].iloc[0], rows)
            for (number, task), rows in self.trials.groupby(["type", "task"])
        ]

    @cached_property
    def tasks(self) -> list[str]:
        return [task for task in TASKS if (self.trials["task"] == task).any()]

    def _of_completed(self, events: pd.DataFrame, *columns: str) -> pd.DataFrame:
        of_image = self.trials.drop_duplicates("image").set_index("image")
        return events[events["completed"]].join(of_image[["difficulty", *columns]], on="image")


def of_task(rows: pd.DataFrame, task: str) -> pd.DataFrame:
    return rows[rows["task"] == task]
