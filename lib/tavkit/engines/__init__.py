"""JavaScript, tokenizers and embedding models. Each loads on first use."""
