"""The console's addresses. Each is a thin call into the code that the command line uses."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException
from werkzeug.security import safe_join

from popout.calibration.picture import draw_validation
from popout.calibration.validation import Validation
from popout.console import forms, overview
from popout.console.desk import Desk
from popout.console.guard import REPORT_POLICY, protect
from popout.console.playback import playback, screen_at
from popout.errors import InputError, PopoutError
from popout.geometry import Screen
from popout.runner.ports import Command
from popout.sessions.participant import Participant
from popout.sessions.record import Record
from popout.sessions.roster import describe_damage
from popout.sessions.withdrawal import Withdrawal
from popout.settings.fields import Model, validate
from popout.stimuli.manifest import StimulusSet
from popout.study import StudyFolder

_STATIC = Path(__file__).parent / "static"
#: Named here because Windows takes them from its registry, where they are often wrong.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TREE = "<any(recorded, pilot, simulated):data>"
_PERSON = f"/people/{_TREE}/<name>"
_SESSION = f"{_PERSON}/sessions/<any(training, '1', '2'):session>"

Json = dict[str, Any]


def make_app(study: StudyFolder, token: str, port: int) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.json.sort_keys = False  # type: ignore[attr-defined]  # a prompt's choices have an order
    protect(app, token, port)
    for routes in (_page(study), _actions(study), _records(study)):
        app.register_blueprint(routes, url_prefix=f"/{token}")

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return Response(error.description, error.code, mimetype="text/plain")
        if isinstance(error, PopoutError):
            return Response(str(error), 400, mimetype="text/plain")
        app.logger.exception("The console could not answer")
        return Response(describe_damage(error, "Something it read"), 500, mimetype="text/plain")

    return app


def _form(model: type[Model]) -> Model:
    return validate(model, request.get_json(), lambda _: "The form")


def _send(folder: Path, name: str, within: Path) -> Response:
    """Neither dots nor a link lead out of ``within``."""
    joined = safe_join(str(folder), name) if name.isprintable() and len(name) < 200 else None
    path = Path(joined).resolve() if joined else None
    if path is None or not path.is_relative_to(within.resolve()) or not path.is_file():
        abort(404, "There is no such file.")
    return send_file(path, _MEDIA_TYPES.get(path.suffix))


def _page(study: StudyFolder) -> Blueprint:
    routes = Blueprint("page", __name__)

    @routes.get("/")
    @routes.get("/static/<name>")
    def page(name: str = "index.html") -> Response:
        return _send(_STATIC, name, _STATIC)

    @routes.get(f"/results/{_TREE}/<path:name>")
    def result(data: str, name: str) -> Response:
        response = _send(study.results(data), name, study.root / "results")
        response.headers["Content-Security-Policy"] = REPORT_POLICY
        return response

    @routes.get("/study")
    def settings() -> Json:
        return overview.study_view(study)

    return routes


def _actions(study: StudyFolder) -> Blueprint:
    routes, desk = Blueprint("actions", __name__), Desk(study)

    @routes.get("/now")
    def now() -> Json:
        return desk.view()

    @routes.post(f"/jobs/<any({', '.join(forms.JOB_FORMS)}):kind>")
    def start(kind: str) -> Json:
        return {"number": desk.start(_form(forms.JOB_FORMS[kind]).order(study))}

    @routes.post(f"{_PERSON}/commands")
    def command(data: str, name: str) -> Json:
        form = _form(forms.CommandForm)
        desk.command(Participant.find(study, data, name), Command(form.name, form.text))
        return {}

    @routes.route(f"{_PERSON}/withdrawal", methods=["GET", "POST"])
    def withdraw(data: str, name: str) -> Json:
        plan = Withdrawal.plan(study, data, name)
        view = {"id": plan.person.id, "listing": plan.listing(), "reminders": plan.reminders()}
        if request.method == "POST":
            if _form(forms.WithdrawalForm).confirmation.lower() != plan.person.id.lower():
                raise InputError(f"Nothing was deleted. To confirm, type {plan.person.id}.")
            plan.carry_out()
        return view

    return routes


def _records(study: StudyFolder) -> Blueprint:
    routes = Blueprint("records", __name__)

    def record_of(data: str, name: str, session: str) -> Record:
        return Record(Participant.find(study, data, name).session_folder(session))

    @lru_cache(maxsize=8)
    def stimuli_of(set_id: str, _generated_ns: int) -> StimulusSet:
        """Making a new set moves the old one, and changes the time of their common folder."""
        return StimulusSet.find(study, set_id)

    @routes.get(f"/people/{_TREE}")
    def people(data: str) -> Json:
        return overview.tree_view(study, data)

    @routes.get(_PERSON)
    def person(data: str, name: str) -> Json:
        return overview.person_view(study, Participant.find(study, data, name))

    @routes.get(_SESSION)
    def session(**place: str) -> Json:
        return overview.session_view(record_of(**place))

    @routes.get(f"{_SESSION}/trials/<int:number>")
    def trial(number: int, **place: str) -> Json:
        return playback(record_of(**place), number)

    @routes.get(f"{_SESSION}/images")
    def image(**place: str) -> Response:
        set_id = record_of(**place).header["stimulus_set"]
        stimuli = stimuli_of(set_id, study.generated.parent.stat().st_mtime_ns)
        entry = stimuli.entries.get(request.args["stimulus"]) or abort(404, "No such image.")
        return _send(stimuli.folder, entry.image, stimuli.folder)

    @routes.get(f"{_SESSION}/validations/<int:number>")
    def validation(number: int, **place: str) -> Response:
        record = record_of(**place)
        found = [e for e in record.named("validation") if e["n"] == number] or abort(404)
        size = screen_at(record, number)
        screen = Screen(size["width_px"], size["height_px"], size["px_per_deg"])
        png = io.BytesIO()
        picture = draw_validation(Validation.from_event(found[0]), screen, width_px=1200)
        picture.save(png, "PNG", compress_level=1)
        return Response(png.getvalue(), mimetype="image/png")

    return routes
