import io
from pathlib import Path

import pandas as pd

path = next(Path().iterdir())
raw = path.read_bytes()
if path.suffix.lower() == ".xlsx":
    table = pd.read_excel(path)
elif path.suffix.lower() == ".parquet":
    table = pd.read_parquet(path)
else:
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", "replace")
    separator = max(",;\t|", key=text.lstrip().partition("\n")[0].count)
    table = pd.read_csv(io.StringIO(text), sep=separator)
    # A column with a decimal comma, such as 1.234,50, arrives as text.
    for name in table.select_dtypes(exclude="number") if separator != "," else []:
        column = table[name].dropna().astype(str).str.strip()
        if column.str.fullmatch(r"-?(\d+|\d{1,3}(\.\d{3})+)(,\d+)?").all():
            table[name] = column.str.replace(".", "").str.replace(",", ".").astype(float)

print(table.head().to_string(index=False))
for name, column in table.select_dtypes("number").items():
    print(f"{name}: sum {column.sum():,.2f}, mean {column.mean():,.2f}")
print(
    f"{path.name} has {len(table)} rows and {table.shape[1]} columns. A script can only "
    "describe it; set OPENAI_API_KEY for an answer to your question."
)
