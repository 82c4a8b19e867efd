"""What was said in a dsh session, read from the bytes of its log."""
