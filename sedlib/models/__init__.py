"""Networks. Each architecture is one module with a `build` function; see `network`."""
