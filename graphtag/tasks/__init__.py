"""What `Library` delegates to: each module joins loaders, store and engine for one job."""
