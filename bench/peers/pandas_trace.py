"""A forward proportional trace from a Parquet ledger to a CSV file, with pandas.

Each transfer depends on the earlier ones, so the trace is a loop. Everything else is vectorised,
and the loop runs over lists of integer ids.
"""

import json
import sys

import numpy as np
import pandas as pd

path, source_address, out = sys.argv[1:]
ledger = pd.read_parquet(path, columns=["from", "to", "value", "timestamp"])
ledger = ledger[(ledger["value"] > 0) & (ledger["from"] != ledger["to"])]
ledger = ledger.sort_values("timestamp", kind="stable")
ids, addresses = pd.factorize(pd.concat([ledger["from"], ledger["to"]]))
ledger["from"], ledger["to"] = ids[: len(ledger)], ids[len(ledger) :]
ledger["outflow"] = ledger.groupby(["timestamp", "from"])["value"].transform("sum")
ledger["is_last"] = ledger["timestamp"] != ledger["timestamp"].shift(-1)
source = addresses.get_loc(source_address)

balance, traced, received = ([0.0] * len(addresses) for _ in range(3))
hops, first_timestamp = [sys.maxsize] * len(addresses), [0] * len(addresses)
hops[source] = 0
step = []
rows = ledger.itertuples(index=False, name=None)
for sender, receiver, amount, timestamp, outflow, is_last in rows:
    # As in tsgn, an outflow that differs from the balance by a rounding error empties the account.
    pool = outflow if outflow >= balance[sender] * (1 - 1e-12) else balance[sender]
    share = traced[sender] / pool
    carried = amount if sender == source else share * amount
    step.append((sender, receiver, amount, carried, pool - outflow, share, hops[sender] + 1))
    if not is_last:
        continue
    for sender, _, _, _, new_balance, share, _ in step:
        balance[sender] = new_balance
        if sender != source:
            traced[sender] = share * new_balance
    for _, receiver, amount, carried, _, _, hop_count in step:
        balance[receiver] += amount
        if carried > 0:
            if received[receiver] == 0:
                first_timestamp[receiver] = timestamp
            traced[receiver] += carried
            received[receiver] += carried
            hops[receiver] = min(hops[receiver], hop_count)
    step.clear()

result = pd.DataFrame(
    {
        "address": addresses,
        "hops": hops,
        "received": received,
        "remaining": traced,
        "firstTimestamp": first_timestamp,
    }
)
result = result[result["received"] > 0].sort_values(["hops", "received"], ascending=[True, False])
result.to_csv(out, index=False)
sums = [result["hops"].sum(), result["received"].sum(), np.sqrt(result["remaining"]).sum()]
print(json.dumps({"answer": [len(result), *map(float, sums)]}))
