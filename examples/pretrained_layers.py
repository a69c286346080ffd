"""Compare two layers of a pretrained Hugging Face image model, loaded by name or from a folder.

    python examples/pretrained_layers.py
    python examples/pretrained_layers.py --model facebook/dinov2-small \\
        --layers encoder.layer.0 encoder.layer.5

The inputs are scikit-learn's digits, enlarged. Each layer is averaged over its positions.
"""

import argparse

from sklearn.datasets import load_digits

from blackwell_exact import decoding, neural
from blackwell_exact.cli.options import progress_bar
from blackwell_exact.errors import InputError, import_extra

torch = import_extra("torch", "models")
transformers = import_extra("transformers", "models")

NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


def digits(pixels):
    """Batches as the model takes them, with a name for each label."""
    data = load_digits()
    images = torch.tensor(data.images[:, None] / 8 - 1, dtype=torch.float32)
    images = torch.nn.functional.interpolate(images, size=pixels, mode="bilinear")
    return {"pixel_values": images.expand(-1, 3, -1, -1), "labels": [NAMES[y] for y in data.target]}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="microsoft/resnet-50")
    parser.add_argument("--layers", nargs=2, default=["embedder", "encoder.stages.0"])
    parser.add_argument("--pixels", type=int, default=28, help="the side of an input image")
    options = parser.parse_args(arguments)
    model = transformers.AutoModel.from_pretrained(options.model)
    try:
        with progress_bar(None) as progress:
            data = digits(options.pixels)
            layers, labels = neural.record(
                model, options.layers, data, pool="mean", progress=progress
            )
            A, B = (layers[name] for name in options.layers)
            bridge = neural.compare(A, B, labels, names=options.layers, progress=progress)
    except InputError as error:
        parser.error(str(error))
    print(bridge)
    print(f"Linear CKA: {decoding.similarity(A, B).cka:.3f}")


if __name__ == "__main__":
    main()
