"""`sparseband token …`. These work on the database, so they need no running server."""

from typing import Annotated, Literal

from typer import Argument, Option, Typer, echo

from sparseband.cli.serve import DatabaseOption, opened_database

app = Typer(help="Make, list and revoke access tokens.", no_args_is_help=True)

Holder = Annotated[str, Argument(help="Who holds it. Their labels carry this name.")]


@app.command()
def create(
    name: Holder,
    role: Annotated[Literal["admin", "labeler", "reader"], Option()],
    session: Annotated[
        list[str] | None, Option(help="A session that it is limited to. Repeat it for more.")
    ] = None,
    program: Annotated[bool, Option("--program", help="Its holder is a program.")] = False,
    database: DatabaseOption = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    from sparseband.service.access.tokens import create_token, holder_of

    opened = opened_database(database)
    secret = create_token(opened, name, role, session or (), program)
    if (holder := holder_of(opened, secret)) and holder.name != name:
        echo(f"{name!r} is someone else, so this holder will be {holder.name!r}.", err=True)
    echo(secret)


@app.command()
def invite(
    name: Holder,
    session: Annotated[str, Option(help="The session to label.")],
    url: Annotated[str, Option(help="The server's address, as the labeler reaches it.")],
    returning: Annotated[
        bool, Option(help="It is for the labeler who has this name already.")
    ] = False,
    database: DatabaseOption = None,
) -> None:
    """Print a link that makes one person a labeler. It works once, within a week."""
    from sparseband.service.access import invitations

    invitation = invitations.invite(opened_database(database), name, session, returning)
    if invitation.name != name and not returning:
        taken = f"{name!r} is taken, so this person will be {invitation.name!r}."
        echo(f"{taken} If they are the same person, add --returning.", err=True)
    echo(f"{url.rstrip('/')}/{invitation.link}")


@app.command("list")
def list_all(database: DatabaseOption = None) -> None:
    """List the tokens and open invitations, without their secrets."""
    from rich.console import Console
    from rich.table import Table

    from sparseband.service.access.tokens import list_tokens

    table = Table("id", "holder", "role", "sessions", "made", box=None)
    for token in list_tokens(opened_database(database)):
        role = "invited" if token.invited_until else token.role + " (program)" * token.program
        made = f"{token.created_at:%Y-%m-%d}"
        table.add_row(token.id, token.name, role, " ".join(token.sessions or ["all"]), made)
    Console(markup=False, emoji=False).print(table)


@app.command()
def revoke(
    token: Annotated[str, Argument(help="A token's id, or a holder's name for all of theirs.")],
    session: Annotated[
        str | None, Option(help="Only those that reach this session, where two share a name.")
    ] = None,
    database: DatabaseOption = None,
) -> None:
    """Revoke at once, on every server. The holder's labels stay."""
    from sparseband.service.access import tokens

    echo(f"Revoked {tokens.revoke(opened_database(database), token, session)}.")
