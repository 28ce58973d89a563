import os

os.remove("orders.csv")
print(f"The files left are {os.listdir()}.")
