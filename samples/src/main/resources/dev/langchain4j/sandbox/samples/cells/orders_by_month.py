import matplotlib.pyplot as plt

monthly = orders.groupby(orders.date.dt.strftime("%Y-%m").rename("month")).revenue.sum().round(2)
monthly.to_csv("report.csv", float_format="%.2f")
monthly.plot.bar(title="Revenue by month", ylabel="revenue", rot=0)
plt.show()
print(f"The best month was {monthly.idxmax()}, with {monthly.max():,.2f}.")
