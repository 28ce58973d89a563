#!/usr/bin/env python3
"""Usage: bonus.py ORDERS.csv"""

import json
import sys
from decimal import Decimal
from pathlib import Path

import shop

shares = json.loads((Path(__file__).parents[1] / "assets/shares.json").read_text())
orders = shop.read_orders(sys.argv[1])
bonus = sum(order.revenue * Decimal(shares[order.region]) for order in orders)
print(f"The bonus is {bonus:,.2f}.")
