"""Reading and writing files: atomic writes, stored state, tables, cameras.json and tracks CSVs."""
