import os

import pandas as pd

tables = [name for name, value in list(globals().items()) if isinstance(value, pd.DataFrame)]
print(f"This conversation has the files {os.listdir()} and the dataframes {tables}.")
