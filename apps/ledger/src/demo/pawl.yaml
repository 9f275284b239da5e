# Two ledgers that trust each other. Blocks stay open for an hour unless flushed, so the demo's kill is sure to land in one.
origin: ledger.example
chains:
  east:
    app: ../app.ts
    block: { timeMs: 3600000 }
    inbox: [{ chain: west, topic: sent }]
    params:
      peers: [west]
      balances:
        # The demo wallet "alice", whose key anyone can derive.
        '15996782d18b3a1a021125c222bfd3f8c98adfbb2172f21daedae27364a33948': '1000'
  west:
    app: ../app.ts
    block: { timeMs: 3600000 }
    inbox: [{ chain: east, topic: sent }]
    params:
      peers: [east]
