import pandas as pd

invoices = pd.read_parquet("invoices.parquet")
unpaid = invoices[invoices.paid_at.isna()].groupby("region").amount.sum()
print(f"{unpaid.sum():,.2f} is unpaid, of which {unpaid.max():,.2f} in {unpaid.idxmax()}.")
