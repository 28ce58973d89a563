medians = tickets.groupby("team").minutes_to_close.median()
print(medians.to_string())
print(f"{medians.idxmax()} is slowest, with a median of {medians.max():.1f} minutes.")
