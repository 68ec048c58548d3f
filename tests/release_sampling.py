"""Samples that another release than Paddle 2.6 wrote."""

from dataclasses import replace

from pirtool.ops.definitions.meanings import parse_release, show_release


def written_by(release, sample):
    release = parse_release(release)

    def build(feeds, weights):
        program = sample.build(feeds, weights)
        program.set_release(release)
        return program

    arrays = sample.arrays  # drawn by the description, which is about to change
    data = {name: replace(each, draw=lambda _, n=name: arrays[n]) for name, each in sample.data.items()}
    return replace(
        sample, build=build, data=data, description=f"{show_release(release)}: {sample.description}"
    )
