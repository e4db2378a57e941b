"""The report of ``popout analyse``: data quality, then the results of Berga et al. 2019."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from popout.analysis import figures, gallery, hypotheses, summaries
from popout.analysis.finding_tables import by_kind, listed, slope_table
from popout.analysis.findings import Finding, limits
from popout.analysis.methods import methods_paragraph
from popout.analysis.page import Page
from popout.analysis.quality import session_quality
from popout.analysis.quality_section import quality_section
from popout.analysis.selection import TASKS, Selection
from popout.analysis.study import Study, load_study
from popout.study import StudyFolder

_STAR = "Spearman's rho over trials [95 % interval]; * is p < .05."
_TABLES = {
    "quality": "each session's data quality",
    "trials": "each trial, with its measures and flags",
    "training": "the training's trials, which enter no measure",
    "fixations": "each fixation",
    "saccades": "each saccade",
    "blinks": "each blink",
    "images": "each image under each task, with the saliency index of its density map",
    "participants": "each participant's averages for each type",
    "fixation-numbers": "each image's saliency index at each fixation number",
    "levels": "the means at each contrast, behind Figures 19 to 21",
    "time-course": "the means over time, behind Figures 22 and 24",
    "saliency-course": "the mean saliency index by fixation number, behind Figure 22",
    "slopes": "search slopes and contrast slopes",
    "statistics": "every estimate and test on this page, with the published values",
}


def write_report(study: StudyFolder, data: str, detector: str = "adaptive") -> Path:
    """Write ``results/DATA/report.html`` with its figures and tables, and return its path."""
    with (
        study.lock(f"analyse-{data}").acquire(timeout=-1),  # two dry runs may end together
        threadpool_limits(1, "blas"),  # the products are small, and idle threads spin
    ):
        return _Report(load_study(study.root, data, detector)).write()


class _Report:
    def __init__(self, study: Study) -> None:
        self.study, self.chosen = study, Selection(study)
        path = study.folder.results(study.data) / "report.html"
        self.page = Page(path, f"Results of the {study.data} data", simulated=study.simulated)
        self.found: dict[str, Finding] = {}
        self.tables = {
            "quality": session_quality(study),
            **{
                name: getattr(study, name)
                for name in ("trials", "training", "fixations", "saccades", "blinks")
            },
        }

    def write(self) -> Path:
        results = [
            self._overview,
            self._feature_type,
            self._feature_contrast,
            self._time,
            self._task,
            self._centre_bias,
            self._slopes,
            self._gallery,
        ]
        if self.chosen.fixations.empty:
            results = [self._nothing]
        sections = [self._quality, *results, self._methods, self._files]
        for section in tqdm(sections, "Report", unit="part", disable=None, delay=1, leave=False):
            section()
        return self.page.write()

    def _keep(self, findings: Iterable[Finding]) -> list[Finding]:
        kept = list(findings)
        self.found |= {finding.key: finding for finding in kept}
        return kept

    def _show(self, findings: Iterable[Finding], caption: str) -> None:
        self.page.table(listed(self._keep(findings)), caption)

    def _show_kinds(self, findings: Iterable[Finding], caption: str, **columns: str) -> None:
        self._keep(findings)
        self.page.table(by_kind(self.chosen.kinds, self.found, columns), caption)

    def _quality(self) -> None:
        study, quality = self.study, self.tables["quality"]
        self.page.paragraph(
            f"Participants: {quality['participant'].nunique()}. Sessions: "
            f"{(quality['session'] != 'training').sum()}, without the training. Trials: "
            f"{len(study.trials)}. Event detector: {study.detector}. Figures, tables and published "
            "values are numbered as in Berga et al. (2019)."
        )
        quality_section(self.page, study, quality)

    def _nothing(self) -> None:
        self.page.heading("Results")
        self.page.notice(
            "The results cannot be computed: no completed trial of session 1 or 2 has a fixation."
        )

    def _overview(self) -> None:
        page, chosen = self.page, self.chosen
        page.heading("Eye movements")
        if self.study.simulated:
            page.notice(
                "The published values show only where real results would go. Simulated gaze "
                "follows the rules that it was given, so agreement with them means nothing."
            )
        page.paragraph(
            "Kruskal-Wallis, Spearman and Lilliefors tests treat trials as independent, as the "
            "paper's do. One person's trials are not, so rely on the intervals, which are "
            "bootstrapped over participants. Wilcoxon tests take one difference per participant, "
            "so their Z is far smaller than the paper's. No p is corrected for multiple tests. "
            "The saliency index on this page is the published form; the tables also have Eq. 18."
        )
        unknown = sorted(set(range(1, 16)) - {kind.type for kind in chosen.kinds})
        lacking = [
            *limits(chosen.fixations["participant"].nunique()),
            *(f"There is no {TASKS[task]} trial." for task in TASKS if task not in chosen.tasks),
        ]
        if unknown:
            types = ", ".join(map(str, unknown))
            lacking.append(f"Nothing can be computed for types with no completed trial: {types}.")
        if any(kind.type == 0 for kind in chosen.kinds):
            lacking.append("The published values are for the paper's images, not for your own.")
        if lacking:
            page.notice(" ".join(lacking))
        self._show(hypotheses.overview(chosen), "Fixations, saccades and localisation.")
        gallery.example(page, chosen)
        figures.distributions(page, chosen)
        self.tables["images"] = summaries.images(chosen)
        self.tables["participants"] = summaries.participants(chosen)

    def _feature_type(self) -> None:
        page, chosen, images = self.page, self.chosen, self.tables["images"]
        page.heading("Hypothesis 1: performance depends on the type of feature")
        self._show_kinds(
            hypotheses.type_medians(chosen),
            "Medians [95 % interval]. Tracker error makes some looks miss a small mask, so the "
            "time to the larger trigger box is given too.",
            rt="Localisation (ms)",
            box_rt="To the trigger box (ms)",
            si="Saliency index",
        )
        for task in chosen.tasks:
            figures.by_type(page, chosen, task, images, self.found)
        self._show(hypotheses.feature_type(chosen, images), "Tests of section 3.1.")

    def _feature_contrast(self) -> None:
        page, chosen = self.page, self.chosen
        page.heading("Hypothesis 2: performance depends on feature contrast")
        self.tables["levels"] = summaries.levels(chosen)
        figures.by_contrast(page, chosen, self.tables["levels"])
        self._show_kinds(
            hypotheses.type_correlations(chosen, "contrast_rt", "contrast_si"),
            f"Table 4. {_STAR} Contrast is the horizontal axis of Figures 19 to 21. For type 7 the "
            "published rho for time is negative, but the paper says that more items slow search.",
            contrast_rt="Contrast with time",
            contrast_si="Contrast with index",
        )
        self._show_kinds(
            hypotheses.type_correlations(chosen, "rt_si"),
            f"The correlations in the captions of Figures 19 to 21. {_STAR}",
            rt_si="Time with index",
        )
        self._show(hypotheses.feature_contrast(chosen), "Tests of section 3.2.")

    def _time(self) -> None:
        chosen, tables = self.chosen, self.tables
        self.page.heading("Hypothesis 3: attention changes over time")
        tables["time-course"] = summaries.time_course(chosen)
        tables["saliency-course"] = summaries.saliency_course(chosen)
        tables["fixation-numbers"] = summaries.fixation_numbers(chosen)
        figures.over_time(self.page, tables["time-course"], tables["saliency-course"])
        self._show(hypotheses.time(chosen), "Returns to the target, and early against late looks.")

    def _task(self) -> None:
        self.page.heading("Hypothesis 4: the task influences attention")
        figures.by_psi(self.page, self.chosen)
        self._show(hypotheses.task_effects(self.chosen), "Tests of section 3.4.")

    def _centre_bias(self) -> None:
        page, chosen = self.page, self.chosen
        page.heading("Hypothesis 5: the centre bias is endogenous")
        figures.centre_over_time(page, self.tables["time-course"])
        gallery.all_fixations(page, chosen)
        self._show_kinds(
            hypotheses.type_correlations(chosen, "psi_centre"),
            f"Table 5. {_STAR}",
            psi_centre="Ψ with distance from centre",
        )
        self._show(hypotheses.centre_bias(chosen), "Tests of section 3.5.")

    def _slopes(self) -> None:
        page = self.page
        page.heading("Search slopes")
        slopes = self.tables["slopes"] = summaries.slopes(self.chosen)
        figures.search_slopes(page, self.chosen, slopes)
        for per, name, words in (
            ("n_items", "Search slopes", "time per item in types 6 and 7"),
            ("psi", "Contrast slopes", "change in time from Ψ = 0 to 1, without types 6, 7 and 11"),
        ):
            if (rows := slopes[slopes["per"] == per]).empty:
                page.notice(f"{name} cannot be computed: their types lack correct searches.")
            else:
                page.table(slope_table(rows), f"{name}: {words} [95 % interval].")

    def _gallery(self) -> None:
        self.page.heading("Heat maps and scanpaths")
        for task in self.chosen.tasks:
            gallery.gallery(self.page, self.chosen, task)

    def _methods(self) -> None:
        self.page.heading("Methods")
        self.page.paragraph(methods_paragraph(self.study, self.tables["quality"]))
        self.page.notice(
            "A1 to C1 are the reporting items of Dunn et al. (2023), "
            "doi:10.3758/s13428-023-02187-1. Fill in each bracket that asks you to."
        )

    def _files(self) -> None:
        self.page.heading("Tables")
        if self.found:
            self.tables["statistics"] = pd.DataFrame(f.row() for f in self.found.values())
        for name, caption in _TABLES.items():
            if name in self.tables:
                self.page.csv(name, self.tables[name], caption)
