origin: ledger.example
chains:
  main:
    app: src/app.ts
    stateRoots: { everyMs: 1000 }
    params:
      balances:
        # The demo wallet "alice", whose key anyone can derive.
        '15996782d18b3a1a021125c222bfd3f8c98adfbb2172f21daedae27364a33948': '1000000'
