from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.responses import PlainTextResponse

from sparseband.service.errors import UnavailableError
from sparseband.service.storage.schema import pools
from sparseband.service.web.dependencies import Reader, Service

router = APIRouter(tags=["operation"])


@router.head("/livez", include_in_schema=False)
@router.get("/livez")
async def show_liveness() -> dict[str, str]:
    """200 while the process answers at all."""
    return {"status": "alive"}


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
def show_readiness(context: Service) -> dict[str, str]:
    """200 while the database answers too, and can be written."""
    with context.database.read() as db:
        db.execute(pools.select().with_only_columns(pools.c.key).limit(1)).all()
    if fault := context.database.write_fault():
        raise UnavailableError(fault)
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def show_metrics(request: Request, _: Reader) -> Response:
    text = generate_latest(request.app.state.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
