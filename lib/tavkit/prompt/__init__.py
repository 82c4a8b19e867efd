"""A prompt is labelled blocks passing through named stages. Start reading at `build`."""
