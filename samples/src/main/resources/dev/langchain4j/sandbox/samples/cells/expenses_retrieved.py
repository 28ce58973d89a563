from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

claims = pd.concat(pd.read_csv(path) for path in sorted(Path("retrieved").iterdir()))
table = claims.pivot_table("amount", "quarter", "category", aggfunc="sum")
table.plot.bar(title="Claims by quarter", stacked=True, rot=0)
plt.show()
totals = table.sum()
print(f"{len(claims)} claims came to {totals.sum():,.2f}, most of all for {totals.idxmax()}.")
