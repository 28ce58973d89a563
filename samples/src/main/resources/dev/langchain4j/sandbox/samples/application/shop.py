"""The shop's rules for reading its orders, which every tenant's code shares."""

import csv
from decimal import Decimal
from typing import NamedTuple


class Order(NamedTuple):
    region: str
    quantity: int
    revenue: Decimal


def read_orders(path: str) -> list[Order]:
    """Reads a CSV file of orders. Amounts are exact, since they are money."""
    with open(path, newline="", encoding="utf-8") as file:
        return [
            Order(
                row["region"],
                int(row["quantity"]),
                int(row["quantity"]) * Decimal(row["unit_price"]),
            )
            for row in csv.DictReader(file)
        ]
