best = orders[orders.date.dt.strftime("%Y-%m") == monthly.idxmax()]
regions = best.groupby("region").revenue.sum()
print(f"{regions.idxmax()} led that month, with {regions.max():,.2f}.")
