"""Reads a Parquet file with each of the three libraries, for WriteTableIT."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa

duckdb.sql("set timezone = 'UTC'")


def read_with_all(path):
    yield "pandas", pa.Table.from_pandas(pd.read_parquet(path))
    yield "polars", pl.read_parquet(path).to_arrow()
    yield "DuckDB", duckdb.read_parquet(path).to_arrow_table()


def assert_columns(path, **expected):
    for reader, table in read_with_all(path):
        assert table.column_names == list(expected), (reader, table.column_names)
        for name, values in expected.items():
            found = table[name].to_pylist()
            assert found == values, (reader, name, found)
            assert list(map(type, found)) == list(map(type, values)), (reader, name, found)


def assert_same_as_query(path, query):
    """DuckDB computes the expected rows by itself, from the query that PostgreSQL ran."""
    expected = duckdb.sql(query).to_arrow_table()
    for reader, table in read_with_all(path):
        assert table.column_names == expected.column_names, reader
        for field in expected.schema:
            assert table[field.name].cast(field.type).equals(expected[field.name]), (reader, field)
    return expected.num_rows
