"""From sessions to lessons: digests, the request to reflect, the journal and the bridge block."""
