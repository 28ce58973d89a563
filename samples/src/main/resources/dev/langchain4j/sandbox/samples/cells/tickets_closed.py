import pandas as pd

researcher_closed = pd.read_csv("tickets.csv").dropna()
print(f"The variable researcher_closed holds {len(researcher_closed)} closed tickets.")
