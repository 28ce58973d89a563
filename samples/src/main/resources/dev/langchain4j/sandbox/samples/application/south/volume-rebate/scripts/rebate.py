#!/usr/bin/env python3
"""Usage: rebate.py ORDERS.csv"""

import sys
from decimal import Decimal

import shop

large = [order for order in shop.read_orders(sys.argv[1]) if order.quantity >= 6]
rebate = sum(order.revenue for order in large) * Decimal("0.05")
print(f"The rebate on {len(large)} orders is {rebate:,.2f}.")
