import matplotlib.pyplot as plt

analyst_quick = researcher_closed.minutes_to_close <= 60
analyst_share = analyst_quick.groupby(researcher_closed.team).mean() * 100
analyst_share.plot.bar(title="Closed within an hour", ylabel="%", rot=0)
plt.show()
print(f"{analyst_share.idxmin()} closes the fewest within an hour: {analyst_share.min():.1f}%.")
