"""The folders and files of DeepSeek Harness."""
