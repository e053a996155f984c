"""What is left to judgement in a library's genres: proposing changes, and making them."""
