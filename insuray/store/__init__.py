"""Steps and tables on a pyarrow filesystem."""
