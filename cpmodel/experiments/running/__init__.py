"""Making runs under hard limits: workers, judging and Dask."""
