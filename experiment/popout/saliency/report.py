"""The report of ``popout score``."""

from pathlib import Path

import pandas as pd

from popout.analysis.page import Page, number_text
from popout.saliency import battery, confounds, scoring
from popout.saliency.displays import SEEDS
from popout.saliency.figures import Figures, by_metric
from popout.saliency.material import LAST_NUMBER
from popout.saliency.run import Results
from popout.saliency.summary import LABELS, RESAMPLES, summarise, with_contrast


class Report:
    def __init__(self, results: Results, folder: Path) -> None:
        self.results, self.tables = results, results.tables
        self.has_gaze = results.material.has_gaze
        self.overall = summarise(self.tables["images"])
        self.page = Page(
            folder / "scores.html",
            "Saliency models",
            simulated=results.material.simulated,
            figures="scores/figures",
            tables="scores/tables",
        )
        self.figures = Figures(self.page, results)

    def write(self) -> Path:
        self._overall()
        if len(self.overall):
            self._breakdowns()
            self._sweeps()
            self._similarity()
        self._appearance()
        self._battery()
        return self.page.write()

    def headline(self) -> pd.DataFrame:
        """Return a row for each model, with its main scores and the constraints that it passes."""
        main = self._known("auc", "shuffled_auc", "nss", "mask_auc", "si")
        table = pd.DataFrame(index=pd.Index(self.tables["images"]["model"].unique(), name="Model"))
        for label, rows in by_metric(self.overall, main):
            table[label] = rows.set_index("model")["value"]
        if "battery" in self.tables:
            passed = self._verdicts().groupby("model")["passed"].sum()
            table["Constraints passed"] = passed.astype(str) + f" of {len(battery.CONSTRAINTS)}"
        return table.reset_index()

    def _known(self, *metrics: str) -> list[str]:
        return [metric for metric in metrics if metric in set(self.overall["metric"])]

    def _verdicts(self) -> pd.DataFrame:
        """Return each constraint's first check or, if it fails, the first that does not hold."""
        checks = self.tables["battery"]
        return checks[checks["holds"] == checks["passed"]].drop_duplicates(["model", "constraint"])

    def _overall(self) -> None:
        page, material = self.page, self.results.material
        page.heading("Scores")
        if self.has_gaze:
            people = material.fixations["participant"].nunique()
            page.paragraph(
                f"Images: {len(material.images)}. Participants: {people}. Fixations: "
                f"{len(material.fixations):,}, from completed trials, on the image, and begun "
                "after it appeared."
            )
            if people == 1:
                page.notice("The human ceiling needs two participants or more.")
        else:
            page.notice(
                "There are no recordings to score against, so this report has only the scores "
                f"that need no gaze, on the {len(material.images)} images of the current set."
            )
        page.table(self.headline(), "In brief. Higher is better.")
        if len(self.overall):
            self.figures.dots(
                "overall",
                "Every score, with its 95 % interval. Lower is better for KL and EMD, and higher "
                "for the rest. Grey lines mark chance.",
                self.overall,
                LABELS,
            )
            value, low, high = (self.overall[c].map(number_text) for c in ("value", "low", "high"))
            cells = self.overall.assign(
                Score=self.overall["metric"].map(LABELS),
                cell=value + " (" + low + " to " + high + ")",
            )
            page.table(_wide(cells, "Score"), "Every score in numbers", folded=True)
        page.bullets(self._methods())
        page.csv("overall", self.overall, "each model's scores over all images.")
        page.csv("images", self.tables["images"], "every score of every model on every image.")
        if "precision_recall" in self.tables:
            grouped = self.tables["precision_recall"].rename(columns={"precision": "mask_ap"})
            curves = summarise(grouped, ["recall"]).assign(metric="precision")
            caption = "How much of what a map ranks highest is target, as more of it is recalled."
            panels = [[("Precision for the target's pixels", curves)]]
            self.figures.lines("precision-recall", caption, panels, "recall", "Recall")
            page.csv("precision-recall", curves, "the curves above.")

    def _methods(self) -> list[str]:
        notes = [
            "Scores are means over images, and the two saliency indices are medians. Intervals "
            f"come from {RESAMPLES} resamples of the images, and take the participants as given.",
            "Mask AUC, mask AP (average precision) and the indices ask how well a map picks out "
            "the target. They leave out images that have none, and reward a bias for the centre "
            "as far as targets avoid the edges.",
            f"Spearman's r, mask AUC and mask AP read one pixel in {scoring.RANK_STEP_PX}, across "
            "and down. Maps are scored as given, with no blur and no centre prior.",
        ]
        return notes + self.has_gaze * [
            "AUC rewards a bias for the centre. Shuffled AUC does not: its negatives are the "
            "fixations on all other images of the same task.",
            "Other observers are the human ceiling. For AUC and NSS, each of up to "
            f"{scoring.CEILING_GROUPS} groups of participants is predicted from the rest. For the "
            "scores that compare maps, one half predicts the other, which understates the ceiling "
            "when there are few participants. Their mask scores use everyone's density map.",
            "The ceiling is an estimate, which a model can pass: most easily on shuffled AUC, "
            "where the observers' own bias for the centre counts against them.",
        ]

    def _breakdowns(self) -> None:
        self.page.heading("Scores by stimulus and time")
        images = with_contrast(self.tables["images"])
        main = self._known("shuffled_auc", "nss", "mask_auc") if self.has_gaze else []
        main = main or self._known("mask_auc", "mask_ap", "si_published")
        types = images.drop_duplicates("type").sort_values("type")
        names = "; ".join(f"{row.type}, {row.type_name}" for row in types.itertuples())
        for by, label, caption in (
            ("type", "Stimulus type", f"Scores by stimulus type: {names}."),
            ("contrast", "Contrast (psi)", "Scores by contrast, from the hardest to the easiest."),
            ("task", "Task", "Scores by task."),
        ):
            if len(table := summarise(images, [by])):
                panels = by_metric(table, main)
                grid = [[panel] for panel in panels] if by == "type" else [panels]
                self.figures.lines(f"by-{by}", caption, grid, by, label, joined=by == "contrast")
                self.page.csv(f"by-{by}", table, f"every score by {by}.")
        if "numbers" in self.tables:
            table = summarise(self.tables["numbers"], ["number"])
            caption = (
                f"Scores by fixation number; {LAST_NUMBER} includes all later ones. Each number "
                "is shuffled with the same number on other images."
            )
            panels = by_metric(table, self._known("auc", "shuffled_auc", "nss"))
            self.figures.lines("by-fixation", caption, [panels], "number", "Fixation number")
            self.page.csv("by-fixation", table, "the scores above.")

    def _sweeps(self) -> None:
        page, metrics = self.page, self._known("auc", "shuffled_auc", "mask_auc")
        page.heading("Blur and scale")
        page.paragraph(
            "A ranking that changes with blur or image size says little about the models. These "
            f"sweeps average each map onto a grid of {confounds.CELL_DEG} deg, and shuffle with "
            f"at most {scoring.SWEEP_NEGATIVES:,} fixations, so scores differ a little."
        )
        blur = summarise(self.tables["blur"], ["border", "blur_deg"])
        self.figures.lines(
            "blur",
            "Scores against a Gaussian blur of the map. A zero border puts the map's minimum "
            "beyond the edge, which adds a bias for the centre. A mirror border adds none.",
            [
                by_metric(blur[blur["border"] == b], metrics, f", {b} border")
                for b in confounds.BORDERS
            ],
            "blur_deg",
            "Sigma (deg)",
            share_columns=True,
        )
        page.csv("blur", blur, "the scores above.")
        if "scale" in self.tables:
            scale = summarise(self.tables["scale"], ["scale"])
            caption = "Scores against the size of the image that the model is given."
            self.figures.lines(
                "scale", caption, [by_metric(scale, metrics)], "scale", "Image scale"
            )
            page.csv("scale", scale, "the scores above.")
        self._name_absent(
            "scale", "The scale sweep needs a model that can be run here, and no --no-rescale."
        )

    def _similarity(self) -> None:
        self.page.heading("Similarity of models")
        metric = self._known("shuffled_auc", "mask_auc", "auc")[0]
        apart = confounds.dissimilarities(self.tables["images"], metric)
        if len(apart) < 2:
            self.page.notice("This needs two models or more, whose scores vary between images.")
            return
        x, y = confounds.layout(apart.to_numpy(float)).T
        points = pd.DataFrame({"model": list(apart.index), "x": x, "y": y})
        self.figures.similarity(
            "Models lie close when they do well on the same images: multidimensional scaling of "
            f"1 - r, where r correlates two models over the images ({LABELS[metric]}).",
            points,
        )
        if flat := [model for model in self.results.models if model not in apart]:
            self.page.notice(f"Left out, for scoring the same on every image: {', '.join(flat)}.")
        distances = apart.reset_index(drop=True).add_prefix("to ")
        self.page.csv("similarity", points.join(distances), "the points and their true distances.")

    def _appearance(self) -> None:
        page, means = self.page, self.results.mean_maps
        page.heading("Spatial bias")
        relative = confounds.relative_bias(means)
        self.figures.bias(
            "Each model's maps, standardised and averaged over the images. The relative bias is "
            "that, less the mean of all models. Red is favoured and blue is neglected.",
            relative,
        )
        table = pd.DataFrame({"model": list(means)})
        for column, maps in (("own_sd", means), ("relative_sd", relative)):
            table[column] = [confounds.centre_advantage(values) for values in maps.values()]
        caption = "How far the middle quarter of the image lies above the rest, in SD."
        page.table(table.set_axis(["Model", "Own", "Relative"], axis=1), caption)
        page.csv("bias", table, "the table above.")
        page.heading("Maps")
        self.figures.examples(
            "Maps of a few images, with the target boxed. All are histogram-equalised, so only "
            "the order of their values shows, and no model looks better for its contrast."
        )

    def _battery(self) -> None:
        page = self.page
        page.heading("Constraints from psychophysics")
        self._name_absent(
            "battery",
            "A folder needs maps of the battery's images, which --write-images saves; "
            "--no-battery leaves out every model.",
        )
        if "battery" not in self.tables:
            return
        page.paragraph(
            f"Each display is drawn with {len(SEEDS)} seeds. An effect is a difference between "
            "peaks of the map, as a share of the highest peak compared. A constraint passes if "
            "the 95 % interval of each of its checks lies within that check's limits."
        )
        titles = {constraint.name: constraint.title for constraint in battery.CONSTRAINTS}
        verdicts = self._verdicts().rename(columns={"effect": "value"})
        verdicts["Constraint"] = verdicts["constraint"].map(titles)
        cells = [
            f"{row.value:.2f} ({row.low:.2f} to {row.high:.2f}) "
            + ("PASSES" if row.passed else f"fails check {row.check}")
            for row in verdicts.itertuples()
        ]
        page.table(
            _wide(verdicts.assign(cell=cells), "Constraint"),
            "Verdicts. The effect and its interval are those of the first check, or of the first "
            "that fails.",
        )
        checks = self.tables["battery"]
        shown = checks.drop(columns=["passed", "seeds"])
        shown = shown.rename(columns=lambda name: name.replace("_", " ").capitalize())
        page.table(shown.round(3), "Every check", folded=True)
        page.csv("battery", checks, "every check, with its effect size and limits.")
        self.figures.displays("The battery's displays, for the first seed.")

    def _name_absent(self, table: str, why: str) -> None:
        present = set(self.tables[table]["model"]) if table in self.tables else set()
        if absent := [model for model in self.results.models if model not in present]:
            self.page.notice(f"Not run for {', '.join(absent)}. {why}")


def _wide(rows: pd.DataFrame, by: str) -> pd.DataFrame:
    """Lay out the text in ``cell`` with a column for each model."""
    return rows.pivot_table("cell", by, "model", aggfunc="first", sort=False).reset_index()
