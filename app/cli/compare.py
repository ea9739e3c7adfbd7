"""`mouselab compare` and `mouselab recover`."""

from pathlib import Path

import click

from app.cli import modelling


@click.command()
@modelling.fits_argument
@modelling.out_option
@click.option(
    "--bootstraps",
    type=click.IntRange(1, 100_000),
    default=8800,
    show_default=True,
    help="How often to draw one repeat of every fit.",
)
@modelling.seed_option
def compare(fits: Path, out: Path, bootstraps: int, seed: int) -> None:
    """Estimate how many participants each family of models explains.

    FITS is the folder that `fit` wrote, or a CSV file with the columns participant, condition, model, repeat
    and bic.
    """
    from app.analysis.selection import comparison

    with modelling.stages() as stage:
        results, caveats = comparison.compare(fits, out, bootstraps, seed, stage)
    for condition, found in results.items():
        shares = ", ".join(
            f"{family} {standing['share']:.2f}" for family, standing in found["mechanism"].items()
        )
        click.echo(f"{condition or 'Shares'}: {shares}")
    click.echo("\n".join([*caveats, f"Open {out / 'report.html'}"]))


@click.command()
@modelling.fits_argument
@modelling.out_option
@click.option(
    "--simulations",
    type=click.IntRange(1, 10_000),
    default=100,
    show_default=True,
    help="Simulated participants for each family and condition.",
)
@click.option("--models", metavar="A,B", help="Simulate only from these.  [default: all that were fitted]")
@modelling.seed_option
@modelling.jobs_option
@modelling.scheduler_option
def recover(
    fits: Path,
    out: Path,
    simulations: int,
    models: str | None,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Measure how often a comparison credits the right family.

    FITS is the folder that `fit` wrote. Its models play the task, and are then fitted and compared again.
    """
    from app.analysis.fitting.workers import Workers
    from app.analysis.models.names import in_order
    from app.analysis.selection import recovery

    names = None if models is None else in_order(modelling.listed(models, "--models"))
    with modelling.stages() as stage:
        results, caveats = recovery.recover(
            fits,
            out,
            simulations=simulations,
            models=names,
            seed=seed,
            workers=Workers(jobs, scheduler),
            stage=stage,
        )
    for condition, found in results.items():
        for family, credits in found.items():
            click.echo(f"{condition}: {recovery.verdict(family, credits)}".lstrip(": "))
    click.echo("\n".join([*caveats, f"Open {out / 'report.html'}"]))
