"""What a comparison is asked to do, and which stored runs it can reuse."""
