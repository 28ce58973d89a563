import pandas as pd

orders = pd.read_csv("orders.csv", parse_dates=["date"])
orders["revenue"] = orders.quantity * orders.unit_price
print(f"{len(orders)} orders brought in {orders.revenue.sum():,.2f}.")
