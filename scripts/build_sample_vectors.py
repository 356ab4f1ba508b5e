"""Embed every text that the samples need, so that they open without the embedder.

Run it after changing a sample, the default embedder, or which texts the search embeds:

    python scripts/build_sample_vectors.py
"""

from turnkeep import samples
from turnkeep.analysis.health import examine
from turnkeep.engine import Engine
from turnkeep.models import MemoryVectors, ModelHub
from turnkeep.settings import Settings, presets


def build(sample: samples.Sample) -> MemoryVectors:
    """Use the sample as the dashboard does, under every preset, and keep what was embedded."""
    vectors = MemoryVectors()
    engine = Engine(sample.conversation().entries, ModelHub(vectors))
    for settings in (sample.settings, *map(Settings.preset, presets())):
        engine.searcher.warm(settings, sample.questions)
        replay = engine.replay(settings)
        examine(replay)
        for question in sample.questions:
            replay.ask(question)
    return vectors


def main() -> None:
    for sample in samples.catalogue():
        sample.vectors_path.parent.mkdir(exist_ok=True)
        build(sample).save(sample.vectors_path)
        print(f"{sample.vectors_path.name}: {sample.vectors_path.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
