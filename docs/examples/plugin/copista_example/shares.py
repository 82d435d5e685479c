import click

import copista


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
def shares(folder):
    """Print each label's share of the answers in a run's folder."""
    answers = copista.read_answers(folder)
    for label, share in answers["label"].value_counts(normalize=True).items():
        click.echo(f"{label}: {share:.1%}")
