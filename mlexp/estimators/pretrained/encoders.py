"""One pass of a frozen network over texts, words, images or sounds.

Each function here loads a network, and gives an Encoder. Preparing the input and pooling the output are left
to the network's own library and settings.
"""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mlexp.data.media import ImageFile, SoundFile
from mlexp.errors import UserError
from mlexp.estimators.pretrained.hub import Checkpoint
from mlexp.estimators.pretrained.loading import batches_by_length, device, loading
from mlexp.estimators.pretrained.words import Sentence, as_batch, passages_of, word_tokenizer

CHARACTERS_IN_A_BATCH = 6000
WORDS_IN_A_BATCH = 1000
IMAGES_IN_A_BATCH = 8
SECONDS_IN_A_BATCH = 30
SOUNDS_IN_A_BATCH = 8
SHORTEST_SECONDS = 0.1
"""A shorter sound is padded: the first layers of a network need a few frames."""

type Layer = int | Literal["output", "middle"]
type Reads = Literal["text", "word", "image", "sound"]
type Vectors = dict[Layer, Any]
"""For each layer, a tensor with a row for each input."""


@dataclass(frozen=True)
class Settings:
    """What bears on the vectors, beside the network."""

    layers: tuple[Layer, ...]
    max_length: int | None
    pooling: str
    prefix: str
    size: int | None
    max_seconds: float


@dataclass(frozen=True)
class Encoder:
    """A loaded network."""

    batches: Callable[[Sequence[Any]], Iterator[Sequence[int]]]
    """The positions of the inputs, in the batches that it takes."""
    encode: Callable[[list[Any]], Vectors]
    """The vectors of a batch: one for each input, or for each word of each."""


@lru_cache(maxsize=1)
def load_encoder(network: Checkpoint, reads: Reads, settings: Settings) -> Encoder:
    """The latest is kept, as a saved model is often asked several times."""
    with loading(network.name, f"for {reads}s"):
        return ENCODERS[reads](network.fetch(), settings)


def _for_texts(folder: Path, settings: Settings) -> Encoder:
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling
    from sentence_transformers.util import batch_to_device

    options = {"dtype": "float32"}
    model = SentenceTransformer(str(folder), device=str(device()), model_kwargs=options).eval()
    if settings.max_length:
        model.max_seq_length = settings.max_length
    pooling = next((module for module in model if isinstance(module, Pooling)), None)
    if pooling is None and (settings.layers != ("output",) or settings.pooling != "auto"):
        raise ValueError("it has no layers to pool, so it takes no `layer` or `pooling`")
    if pooling is not None:
        model[0].model.config.output_hidden_states = settings.layers != ("output",)
        if settings.pooling != "auto":
            pooling.pooling_mode = settings.pooling
    prompt = settings.prefix or model.prompts.get(model.default_prompt_name or "") or None

    def encode(texts: list[str]) -> Vectors:
        features = model(batch_to_device(model.preprocess(texts, prompt=prompt), model.device))
        return _chosen(
            settings,
            features["sentence_embedding"],
            features.get("all_layer_embeddings"),
            pool=lambda states: pooling({**features, "token_embeddings": states})["sentence_embedding"],  # type: ignore[misc]
        )

    def batches(texts: Sequence[str]) -> Iterator[list[int]]:
        # A short text still has its special tokens, and a long one is cut.
        return batches_by_length([min(len(text), 2000) + 10 for text in texts], CHARACTERS_IN_A_BATCH)

    return Encoder(batches, encode)


def _for_words(folder: Path, settings: Settings) -> Encoder:
    import torch

    tokenizer, model = word_tokenizer(folder), _backbone(folder, "text")

    def encode(sentences: list[Sentence]) -> Vectors:
        by_sentence = passages_of(sentences, tokenizer, settings.max_length or 512)
        passages = [passage for own in by_sentence for passage in own]
        output = _run(model, as_batch(passages, tokenizer), settings)

        def mean_of_each_word(states: Any) -> Any:
            spans = [(row, *span) for row, passage in enumerate(passages) for span in passage.spans]
            return torch.stack([states[row, start:end].mean(dim=0) for row, start, end in spans])

        last = mean_of_each_word(output.last_hidden_state) if "output" in settings.layers else None
        return _chosen(settings, last, output.hidden_states, pool=mean_of_each_word)

    return Encoder(lambda sentences: batches_by_length(list(map(len, sentences)), WORDS_IN_A_BATCH), encode)


def _for_images(folder: Path, settings: Settings) -> Encoder:
    import torch
    from transformers import AutoImageProcessor

    model, processor = _backbone(folder, "vision"), AutoImageProcessor.from_pretrained(folder)
    options = {}
    # A vision transformer has a vector for each place in the image, and those must follow `size`.
    if settings.size and hasattr(getattr(model, "timm_model", None), "set_input_size"):
        model.timm_model.set_input_size(img_size=(settings.size, settings.size))
    elif settings.size and "interpolate_pos_encoding" in inspect.signature(model.forward).parameters:
        options["interpolate_pos_encoding"] = True

    def mean_over_places(states: Any) -> Any:
        return states.mean(dim=(2, 3) if states.ndim == 4 else 1)

    def encode(files: list[ImageFile]) -> Vectors:
        pixels = processor([file.pixels() for file in files], return_tensors="pt")["pixel_values"]
        if settings.size:
            pixels = torch.nn.functional.interpolate(pixels, settings.size, mode="bilinear", antialias=True)
        output = _run(model, {"pixel_values": pixels}, settings, **options)
        pooled = getattr(output, "pooler_output", None)
        if pooled is None and getattr(model, "pooler", ...) is None:
            pooled = output.last_hidden_state[:, 0]  # the class token, which ViT's own classifier reads
        elif pooled is None:
            pooled = mean_over_places(output.last_hidden_state)
        return _chosen(settings, pooled.flatten(1), output.hidden_states, pool=mean_over_places)

    return Encoder(lambda files: batched(range(len(files)), IMAGES_IN_A_BATCH, strict=False), encode)


def _for_sounds(folder: Path, settings: Settings) -> Encoder:
    from transformers import AutoFeatureExtractor

    model, extractor = _backbone(folder, "audio"), AutoFeatureExtractor.from_pretrained(folder)
    rate = extractor.sampling_rate

    def encode(files: list[SoundFile]) -> Vectors:
        waves = [file.samples(rate, settings.max_seconds) for file in files]
        waves = [np.pad(wave, (0, max(0, int(SHORTEST_SECONDS * rate) - len(wave)))) for wave in waves]
        output = _run(model, extractor(waves, sampling_rate=rate, return_tensors="pt"), settings)
        # Whisper pads every sound to 30 seconds, and the frames of that silence are left out.
        share = min(1, len(waves[0]) / getattr(extractor, "n_samples", len(waves[0])))

        def mean_over_time(states: Any) -> Any:
            return states[:, : math.ceil(share * states.shape[1])].mean(dim=1)

        last = mean_over_time(output.last_hidden_state)
        return _chosen(settings, last, output.hidden_states, pool=mean_over_time)

    def batches(files: Sequence[SoundFile]) -> Iterator[Sequence[int]]:
        # Padding would change the vectors of wav2vec2, so a batch holds sounds of exactly one length.
        alike: dict[tuple[float, float], list[int]] = {}
        for position, file in enumerate(files):
            seconds = min(file.sizes["seconds"], settings.max_seconds)
            alike.setdefault((seconds, file.sizes["sample_rate"]), []).append(position)
        for (seconds, _), positions in alike.items():
            count = int(np.clip(SECONDS_IN_A_BATCH // seconds, 1, SOUNDS_IN_A_BATCH))
            yield from batched(positions, count, strict=False)

    return Encoder(batches, encode)


def _backbone(folder: Path, side: Literal["text", "vision", "audio"]) -> Any:
    """The part of a network that reads this kind of input, without any head or decoder."""
    from transformers import AutoModel

    model, report = AutoModel.from_pretrained(folder, dtype="float32", output_loading_info=True)
    if any(name.startswith("pooler.dense") for name in report["missing_keys"]):
        model.pooler = None  # It was not trained, and its weights would be random.
    model = getattr(model, f"{side}_model", model)
    if getattr(model.config, "is_encoder_decoder", False):
        model = model.get_encoder()
    is_for_side = {"text": "input_ids", "vision": "pixel_values", "audio": "input_(values|features)"}[side]
    if not any(re.fullmatch(is_for_side, name) for name in inspect.signature(model.forward).parameters):
        raise ValueError("it reads another kind of input")
    return model.to(device()).eval()


def _run(model: Any, inputs: Any, settings: Settings, **options: Any) -> Any:
    tensors = {name: tensor.to(device()) for name, tensor in inputs.items()}
    return model(**tensors, output_hidden_states=settings.layers != ("output",), **options)


def _chosen(settings: Settings, output: Any, states: Any, pool: Callable[[Any], Any]) -> Vectors:
    """The vectors of the layers that are wanted. `states` has those of each layer before pooling."""
    vectors: Vectors = {}
    for layer in settings.layers:
        if layer == "output":
            vectors[layer] = output
        elif layer == "middle":
            vectors[layer] = pool(states[len(states) // 2])
        elif -len(states) <= layer < len(states):
            vectors[layer] = pool(states[layer])
        else:
            raise UserError(f"the network has no `layer` {layer}. Its layers are 0 to {len(states) - 1}.")
    return vectors


ENCODERS = {"text": _for_texts, "word": _for_words, "image": _for_images, "sound": _for_sounds}
