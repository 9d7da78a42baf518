"""Serve a review to this computer's own browser.

Every address starts with a secret token, and films go by number, so a request names no file.
"""

import io
import logging
import secrets
import socket
from pathlib import Path
from typing import Any

from flask import Blueprint, Flask, Response, abort, request, send_file, send_from_directory
from PIL import Image
from werkzeug.serving import make_server

from cjl_mm.exceptions import CJLError
from cjl_mm.results import ConflictError, EditError
from cjl_mm.review.session import ReviewSession

_LOOPBACK = "127.0.0.1"
_STATIC_DIR = Path(__file__).with_name("static")
# Named here because Windows may take them from a registry that calls a script plain text.
_PAGE_FILES = {"index.html": "text/html", "app.js": "text/javascript", "app.css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # films stay out of the browser's cache on disk
}


class ReviewServer:
    """Listen on the loopback interface, within a ``with`` block. Port 0 takes any that is free."""

    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        token = secrets.token_urlsafe(24)
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its lines would hold the token
        try:
            listener = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            raise CJLError(f"port {port}: is taken or forbidden; give another --port") from error
        with listener:  # the server takes a duplicate
            port = listener.getsockname()[1]
            app = _application(session, token)
            self._server = make_server(_LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        self.address = f"http://{_LOOPBACK}:{port}/{token}/"

    def __enter__(self) -> "ReviewServer":
        return self

    def __exit__(self, *_: object) -> None:
        self._server.server_close()

    def serve(self) -> None:
        """Answer requests until an interruption, or until another thread calls ``stop``."""
        self._server.serve_forever()

    def stop(self) -> None:
        """Make ``serve`` return."""
        self._server.shutdown()


def _application(session: ReviewSession, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    # Checking the host stops a web page whose own name was made to point at this computer.
    app.config.update(TRUSTED_HOSTS=[_LOOPBACK, "localhost"], MAX_CONTENT_LENGTH=20_000)
    app.register_blueprint(_routes(session), url_prefix=f"/{token}")

    @app.before_request
    def require_token() -> None:
        if not secrets.compare_digest(f"{request.path}/".split("/")[1].encode(), token.encode()):
            abort(403, "Open the address that `cjl review` printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(CJLError)
    def explain(error: CJLError) -> tuple[dict[str, str], int]:
        status = (
            409
            if isinstance(error, ConflictError)
            else 400
            if isinstance(error, EditError)
            else 500
        )
        return dict(error=str(error)), status

    @app.errorhandler(OSError)
    def explain_disk(error: OSError) -> tuple[dict[str, str], int]:
        return dict(error=f"The results cannot be written ({error.strerror})."), 507

    return app


def _routes(session: ReviewSession) -> Blueprint:
    routes = Blueprint("review", __name__)
    film = f"/films/<int(max={len(session) - 1}):position>"

    @routes.get("/", defaults=dict(name="index.html"))
    @routes.get("/<any('app.js', 'app.css'):name>")
    def page(name: str) -> Response:
        return send_from_directory(_STATIC_DIR, name, mimetype=_PAGE_FILES[name])

    @routes.get("/films")
    def films() -> list[dict[str, Any]]:
        return session.summaries()

    @routes.get("/overview")
    def overview() -> dict[str, Any]:
        return session.overview()

    @routes.post("/analyses")
    def analyses() -> dict[str, Any]:
        session.choose_analyses(request.get_json())
        return {}

    @routes.get(f"{film}/ruler")
    def ruler(position: int) -> dict[str, Any]:
        return session.ruler(position)

    @routes.get(film)
    def details(position: int) -> dict[str, Any]:
        return session.details(position)

    @routes.post(f"{film}/edits")
    def edit(position: int) -> dict[str, Any]:
        return session.edit(position, request.get_json())

    @routes.get(f"{film}/image")
    def image(position: int) -> Response:
        Image.fromarray(session.film(position).pixels).save(
            file := io.BytesIO(), "JPEG", quality=97
        )
        return Response(file.getvalue(), mimetype="image/jpeg")

    @routes.get(f"{film}/report")
    def report(position: int) -> Response:
        return _download(session.report(position))

    @routes.get("/sheet")
    def sheet() -> Response:
        return _download(session.sheet())

    return routes


def _download(path: Path) -> Response:
    name = "".join(letter if letter.isprintable() else "_" for letter in path.name)
    return send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=name)
