"""Runs in the sandbox. Whatever it writes under /data/out comes back as an artifact."""

import matplotlib.pyplot as plt
import pandas as pd

sales = pd.read_csv("/data/sales.csv")
sales.plot.bar(x="month", y="units", legend=False, title="Units sold", rot=0)
plt.savefig("/data/out/sales.png")
print(f"{sales['units'].sum()} units in {len(sales)} months")
