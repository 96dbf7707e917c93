import hashlib
from functools import cache
from pathlib import Path, PurePosixPath

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

# Not left to `mimetypes`: Windows may call a script text/plain, which no browser will run.
_MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
_FOLDER = Path(__file__).parent / "static"
_files = StaticFiles(directory=_FOLDER)


@cache
def _edition() -> str:
    """It is in the address of each file, so a browser can keep them all, and never mixes two."""
    digest = hashlib.blake2b(digest_size=8)
    for file in sorted(each for each in _FOLDER.rglob("*") if each.suffix in _MEDIA_TYPES):
        digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()


@router.api_route("/", methods=["GET", "HEAD"])
def show_page(request: Request) -> Response:
    _edition.cache_clear()  # so that an edit shows at the next reload
    headers = {"Cache-Control": "no-cache", "ETag": f'"{_edition()}"'}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    page = (_FOLDER / "index.html").read_text("utf-8")
    return HTMLResponse(page.replace('"static/', f'"static/@{_edition()}/'), headers=headers)


# A route, because a mount finds no file once a proxy has stripped the path prefix.
@router.get("/static/{path:path}")
@router.get("/static/@{edition}/{path:path}")
async def send_page_file(path: str, request: Request, edition: str = "") -> Response:
    media_type = _MEDIA_TYPES.get(PurePosixPath(path).suffix)
    if media_type is None:
        raise HTTPException(404)
    response = await _files.get_response(path, request.scope)
    response.headers["Content-Type"] = media_type
    is_ours = edition == _edition()  # during an upgrade, another replica may have sent the page
    response.headers["Cache-Control"] = "max-age=31536000, immutable" if is_ours else "no-cache"
    return response


async def add_slash_to_prefix(request: Request) -> Response:
    """The page's addresses are relative, so its own must end with a slash."""
    return RedirectResponse(f"{request.scope['root_path']}/")


def install(app: FastAPI) -> None:
    app.include_router(router)
    app.add_api_route("", add_slash_to_prefix, include_in_schema=False)  # no router takes ""
