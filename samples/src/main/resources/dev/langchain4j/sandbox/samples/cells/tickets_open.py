import pandas as pd

tickets = pd.read_csv("tickets.csv")
print(f"{tickets.minutes_to_close.isna().sum()} of {len(tickets)} tickets are still open.")
