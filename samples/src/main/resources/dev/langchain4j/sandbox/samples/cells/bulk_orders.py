import matplotlib.pyplot as plt
import pandas as pd

bulk = pd.read_csv("orders.csv").query("quantity >= @least_quantity")
regions = (bulk.quantity * bulk.unit_price).groupby(bulk.region).sum().rename("revenue")
regions.to_csv("bulk.csv", float_format="%.2f")
regions.plot.barh(title="Bulk orders by region", xlabel="revenue")
plt.show()
summary = {"orders": len(bulk), "revenue": f"{regions.sum():.2f}"}
display(regions.round(2).to_frame())
