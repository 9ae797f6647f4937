"""Polars' side of the report benchmarks. Usage: tables.py make SHAPE FILE ROWS | tables.py report SHAPE FILE"""

import json
import sys
from datetime import date
from pathlib import Path

import polars as pl
import polars.selectors as cs


def make(shape: str, path: Path, rows: int) -> None:
    row = pl.int_range(rows)

    def pick(column: int, choices: int) -> pl.Expr:
        return (row.hash(100 + column) % choices).cast(pl.Int64)

    table = pl.select(
        Invoice=row + 20_000_000,
        Date=pl.lit(date(2023, 1, 1)) + pl.duration(days=pick(0, 1000)),
        Region=pl.format("Región {}" if shape == "cp1252" else "Region {}", pick(1, 12)),
        Article=pl.format("Article {}", pick(2, rows if shape == "distinct" else 500)),
        Buyer=pl.format('Buyer "{}", Inc' if shape == "quoted" else "Buyer {}, Inc", pick(3, 50_000)),
        Quantity=pick(4, 40) + 1,
        Amount=pick(5, 500_000) / 100,
    )
    if shape == "wide":
        table = table.with_columns(**{f"M{n}": pick(10 + n, 100_000) / 100 for n in range(100)})
        table = table.with_columns(**{f"T{n}": pl.format("Tag {}", pick(200 + n, 30)) for n in range(50)})
    if shape == "distinct":
        table = table.with_columns(Buyer=pl.format("Buyer {}", pick(3, 10**12)))

    if shape == "xlsx":
        table.write_excel(path)
    elif shape == "european":
        table.write_csv(path, separator=";", decimal_comma=True, date_format="%d.%m.%Y", float_precision=2)
    elif shape == "cp1252":
        path.write_text(table.write_csv(float_precision=2), encoding="cp1252")
    else:
        table.write_csv(path, quote_style="always" if shape == "quoted" else None, float_precision=2)


def report(shape: str, path: Path) -> None:
    """The figures of ReportQ's report, with the reading given and with floating-point sums."""
    if shape == "xlsx":
        table = pl.read_excel(path)
    elif shape == "european":
        table = pl.read_csv(path, separator=";", decimal_comma=True)
        table = table.with_columns(pl.col("Date").str.to_date("%d.%m.%Y"))
    else:
        table = pl.read_csv(
            path, encoding="cp1252" if shape == "cp1252" else "utf8", schema_overrides={"Date": pl.Date}
        )
    for key in (pl.col("Region"), pl.col("Date").dt.truncate("1mo")):
        table.group_by(key).agg(pl.len(), pl.sum("Amount"))
    ordered = cs.numeric() | cs.date()
    for figure in (pl.all().null_count(), pl.all().to_physical().approx_n_unique()):
        table.select(figure)
    table.select(ordered.min().name.prefix("<"), ordered.max().name.prefix(">"), ordered.mean())
    for column in table.select(cs.string()):
        column.value_counts().top_k(5, by="count")
    table.top_k(10, by="Amount")
    print(json.dumps({"rows": table.height, "total": str(table["Amount"].sum())}))


if __name__ == "__main__":
    if sys.argv[1] == "make":
        make(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
    else:
        report(sys.argv[2], Path(sys.argv[3]))
