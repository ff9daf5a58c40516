"""Search providers, the guarded fetcher and page extraction."""
