chains:
  main:
    app: src/app.ts
    # Of the requests that arrive within a millisecond, cancels go first. One that comes before its turn waits a second.
    mempool: { windowMs: 1, holdMs: 1000 }
    maxUnexecutedTxs: 20000
    inbox:
      - { chain: bank, topic: deposit }
    # A timer may wait for the open block to close, so an order can expire about this late.
    block: { timeMs: 250 }
    # Lets a trader prove a balance to a stranger, or a withdrawal to a bridge.
    stateRoots: { everyMs: 1000 }

  # Stands in for wherever the money really is, such as a contract on a followed chain.
  bank:
    app: src/bank.ts
    inbox:
      - { chain: main, topic: withdrawal }
    block: { timeMs: 50 }
