"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI

from sparseband.service.access import routes as access
from sparseband.service.audits import routes as audits
from sparseband.service.cleaning import routes as cleaning
from sparseband.service.context import Context
from sparseband.service.drift import routes as drift
from sparseband.service.files import routes as files
from sparseband.service.finding import routes as finding
from sparseband.service.labeling import routes as labeling
from sparseband.service.models import routes as models
from sparseband.service.operation import routes as operation
from sparseband.service.operation.gate import Gate
from sparseband.service.operation.metrics import Metrics
from sparseband.service.page import routes as page
from sparseband.service.pools import routes as pools
from sparseband.service.processes.pool import Processes
from sparseband.service.revisions import routes as revisions
from sparseband.service.sessions import routes as sessions
from sparseband.service.web import problems
from sparseband.service.web.dispatch import Dispatcher
from sparseband.service.web.waiting_room import WaitingRoom
from sparseband.service.webhooks import routes as webhooks


def create_app(context: Context, processes: Processes) -> FastAPI:
    app = FastAPI(
        title="sparseband",
        version=version("sparseband"),
        responses=problems.DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,  # or DELETE …/labels/.., once normalised, would delete the session
        docs_url=None,  # FastAPI's pages load their scripts from a CDN
        redoc_url=None,
    )
    app.state.context = context
    app.state.metrics = Metrics(context)
    app.state.waiting_room = WaitingRoom(context)
    app.state.dispatcher = Dispatcher(context, processes)
    for part in (
        labeling,  # routes are tried in order, so the busiest lead
        models,
        operation,
        pools,
        files,
        revisions,
        sessions,
        audits,
        drift,
        finding,
        cleaning,
        access,
        webhooks,
    ):
        app.include_router(part.router)
    page.install(app)
    problems.install(app)
    app.add_middleware(Gate, context=context, metrics=app.state.metrics)
    return app
