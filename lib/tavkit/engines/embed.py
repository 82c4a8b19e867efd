"""A sentence-embedding model in ONNX form, run on this machine. Tokens are pooled by their mean."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tavkit.base.errors import TavError, needing_extra

_MOST_TOKENS = 256
_TEXTS_AT_ONCE = 16
_GRAPHS = ("onnx/model.onnx", "model.onnx")


class LocalModel:
    """`name` is a folder, or a model on the Hugging Face hub that `download` allows to fetch."""

    def __init__(self, name: str, *, download: bool) -> None:
        with needing_extra("embed"):
            import onnxruntime
            import tokenizers

        self.name = name
        with self._explained():
            editable = tokenizers.Tokenizer.from_file(_file(name, ["tokenizer.json"], download))
            editable.padding = None
            editable.truncation = tokenizers.Truncation(max_length=_MOST_TOKENS)
            self.tokenizer = editable.compile()
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 4
            self.session = onnxruntime.InferenceSession(
                _file(name, _GRAPHS, download), options, providers=["CPUExecutionProvider"]
            )

    def embed(self, texts: Sequence[str]) -> list[Any]:
        with self._explained():
            tokens = [self.tokenizer.encode(text).ids for text in texts]
            # Texts of like length go together, so that little of the work is padding.
            order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
            vectors: dict[int, Any] = {}
            for start in range(0, len(order), _TEXTS_AT_ONCE):
                some = order[start : start + _TEXTS_AT_ONCE]
                vectors.update(zip(some, self._run([tokens[i] for i in some]), strict=True))
            return [vectors[index] for index in range(len(texts))]

    def _run(self, tokens: list[list[int]]) -> Any:
        import numpy as np

        lengths = np.array([len(ids) for ids in tokens])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(tokens)
        known = {"input_ids": ids, "attention_mask": mask.astype(np.int64)}
        inputs = {one.name: known.get(one.name, ids * 0) for one in self.session.get_inputs()}
        output = self.session.run(None, inputs)[0]
        return output if output.ndim == 2 else (output * mask[:, :, None]).sum(axis=1)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TavError:
            raise
        except Exception as error:  # The three libraries' errors have no other base in common.
            cause = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise TavError(f"the embedding model failed: {cause}", file=self.name) from error


def _file(model: str, names: Sequence[str], download: bool) -> str:
    """The path of the first of some files that a model has."""
    if os.path.isabs(model):
        paths = (os.path.join(model, name) for name in names)
        if path := next(filter(os.path.isfile, paths), None):
            return path
        raise TavError(f"has no {' or '.join(names)}", file=model)
    with needing_extra("embed"):
        import huggingface_hub
        from huggingface_hub.errors import RemoteEntryNotFoundError

    for name in names:
        if isinstance(cached := huggingface_hub.try_to_load_from_cache(model, name), str):
            return cached
    if not download:
        raise TavError("has not been downloaded", file=model, hint="Run 'tav memory embed'")
    for name in names[:-1]:
        try:
            return str(huggingface_hub.hf_hub_download(model, name))
        except RemoteEntryNotFoundError:
            continue
    return str(huggingface_hub.hf_hub_download(model, names[-1]))
