"""Making runs under hard limits: processes, workers and Dask."""
