import csv

totals = {
    team: sum(
        float(claim[2])
        for quarter in range(1, 5)
        for claim in list(csv.reader(tools.expenses(team=team, quarter=quarter).splitlines()))[1:]
    )
    for team in tools.teams()
}
most = max(totals, key=totals.get)
print(f"{most} claimed the most: {totals[most]:,.2f} of {sum(totals.values()):,.2f}.")
