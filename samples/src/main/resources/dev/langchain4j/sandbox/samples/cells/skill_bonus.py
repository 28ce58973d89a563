import subprocess
from pathlib import Path

skill = Path("/tmp/.application/skills/regional-bonus")
print("Skills here:", *(folder.name for folder in skill.parent.iterdir()))
print((skill / "SKILL.md").read_text())
print(subprocess.check_output([skill / "scripts/bonus.py", "orders.csv"], text=True))
