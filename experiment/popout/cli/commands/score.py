"""``popout score``."""

from importlib.util import find_spec
from pathlib import Path

import click

from popout.cli.batch import collect_rarely
from popout.cli.options import data_option, study_option
from popout.errors import InputError, SetupError
from popout.study import StudyFolder


@click.command("score")
@click.argument("specs", metavar="[MODEL]...", nargs=-1)
@data_option
@click.option("--emd", is_flag=True, help="Add earth mover's distance; needs popout[emd].")
@click.option("--no-rescale", is_flag=True, help="Do not run the models on smaller images too.")
@click.option("--no-battery", is_flag=True, help="Leave out the constraints from psychophysics.")
@click.option(
    "--write-images",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Score nothing; save the stimuli and the battery for a model that runs elsewhere.",
)
@study_option
def command(
    specs: tuple[str, ...],
    data: str,
    emd: bool,
    no_rescale: bool,
    no_battery: bool,
    folder: Path | None,
    study: StudyFolder,
) -> None:
    """Score saliency models against the recordings, the masks and psychophysics.

    \b
    A MODEL is one of these; with none, the four built-in models are scored.
      centre-bias, spectral-residual, image-signature, itti-koch
      a folder of maps, each named like its image
      module:function, which takes an RGB array and returns a map of its size
    """
    if folder and specs:
        raise InputError("--write-images scores nothing. Leave out either it or the models.")
    if emd and not find_spec("ot"):
        raise SetupError("--emd needs the POT package. Install it with `pip install POT`.")

    collect_rarely()
    from popout.analysis.page import SIMULATED_MARK, number_text
    from popout.analysis.pool import other_trees
    from popout.saliency.material import Material
    from popout.saliency.models import BUILT_IN, find_models
    from popout.saliency.report import Report
    from popout.saliency.run import score_models, write_images
    from popout.saliency.scoring import Options

    models = find_models(specs or BUILT_IN)
    material = Material.load(study, data)
    if folder:
        count = write_images(material, folder)
        click.echo(
            f"Saved {count} images in {folder}. Put a map of each, with the same name and size, "
            f"in a new folder MAPS. Then run `popout score MAPS --data {data}`."
        )
        return
    if not material.has_gaze:
        only = f"No {data} gaze, so only the masks and the battery count."
        click.echo(f"{only} {other_trees(study, data)}".strip())
    options = Options(emd=emd, rescale=not no_rescale, battery=not no_battery)
    report = Report(score_models(material, models, options), study.results(data))
    path = report.write()
    if material.simulated:
        click.echo(SIMULATED_MARK)
    click.echo(report.headline().map(number_text).replace("\u2013", "-").to_string(index=False))
    click.echo(f"The report is {path}")
