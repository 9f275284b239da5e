# Alert rules for Prometheus. Give each cluster a job of its own, whose name begins with `pawl`. See docs/metrics.md.
groups:
  - name: pawl-node
    rules:
      - alert: PawlDown
        expr: up{job=~"pawl.*"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Pawl on {{ $labels.instance }} cannot be scraped
          description: The node is down or starting, or it refuses the token. If it stopped by itself, its last log line has the cause.
      - alert: PawlMissing
        expr: absent(up{job=~"pawl.*"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Prometheus finds no Pawl node
          description: No job whose name begins with pawl has a target, so no other alert can fire.
      - alert: PawlCommitHangs
        expr: pawl_journal_high_watermark > pawl_journal_low_watermark and changes(pawl_journal_low_watermark[3m]) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A commit hangs on {{ $labels.instance }}
          description: The disk has stalled, or etcd has in a cluster. No submit is answered.
      - alert: PawlCommitsSlow
        expr: histogram_quantile(0.99, rate(pawl_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Commits are slow on {{ $labels.instance }}
          description: One commit in a hundred takes over 250 ms. Look at the disk, and at etcd in a cluster.
      - alert: PawlOverloaded
        expr: rate(pawl_http_refusals_total{code="overloaded"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} keeps answering 429'
          description: Compare pawl_capacity_used with pawl_capacity_limit to find the limit.
      - alert: PawlRequestsFail
        expr: increase(pawl_http_refusals_total{code=~"internal|pruned"}[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Requests to {{ $labels.instance }} fail with the code {{ $labels.code }}
          description: The node has a fault, or an archive file is missing. Its log has the cause.
      - alert: PawlReadOnly
        expr: pawl_read_only == 1 unless on (job, instance) pawl_cluster_role
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is read-only'
          description: A node that was restored or repaired takes no transactions until you accept the fork.
      - alert: PawlReloadFailed
        expr: pawl_config_last_reload_successful == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The last reload of {{ $labels.instance }} failed
          description: Its log says why, and which config is in force. Its next start may fail for the same reason.

  - name: pawl-actors
    rules:
      - alert: PawlActorFailed
        expr: pawl_actor_health{health="failed"} == 1
        labels: { severity: critical }
        annotations:
          summary: The {{ $labels.actor }} on {{ $labels.instance }} keeps crashing
          description: pawl status has its error.
      - alert: PawlActorRestarted
        expr: increase(pawl_actor_restarts_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.actor }} on {{ $labels.instance }} crashed and was restarted
          description: The log has its error.
      - alert: PawlPrunerStalled
        expr: pawl_actor_trouble{actor="pruner"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The history of {{ $labels.chain }} is not being archived
          description: The pruner cannot write to archive/, so the store grows.
      - alert: PawlFollowedChainStalled
        expr: pawl_actor_trouble{actor="chain-monitor"} == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The followed chain {{ $labels.chain }} stands still
          description: Its RPC is down or wrong. pawl status has the error.

  - name: pawl-chains
    rules:
      - alert: PawlChainBehind
        expr: pawl_chain_txs{level=~"batched|sealed"} < ignoring (level) group_left () (pawl_chain_txs{level="sequenced"} offset 5m)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Transactions of {{ $labels.chain }} are not {{ $labels.level }} after five minutes
          description: If they are not sealed, the app is slow or stuck.
      - alert: PawlFinalityStalled
        expr: pawl_chain_txs{level="finalized"} < ignoring (level) (pawl_chain_txs{level="sealed"} offset 1h)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Blocks of {{ $labels.chain }} are not finalized after an hour
          description: Settlement has stalled. pawl status has the error of the settler.
      - alert: PawlChainPaused
        expr: pawl_chain_paused == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.chain }} is still paused'
          description: Its transactions are refused until you resume it.
      - alert: PawlChainAheadOfClock
        expr: pawl_chain_ahead_of_clock_seconds > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: The time of {{ $labels.chain }} stands still
          description: The clock is behind, or was ahead.
      - alert: PawlChainBlocked
        # On a busy chain some message is always waiting, so a head must also stand still.
        expr: pawl_chain_blocked == 1 and on (job, instance, chain) changes(pawl_chain_head{head=~"cross.*"}[30m]) == 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: A message holds back a head of {{ $labels.chain }}
          description: The message is not confirmed, or is invalid. pawl status names it.
      - alert: PawlWitnessInTrouble
        expr: pawl_chain_witness_trouble == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.witness }} does not cosign {{ $labels.chain }}'
          description: The witness is down, behind or refusing, so the quorum has less to spare.
      - alert: PawlMirrorHalted
        expr: pawl_mirror_halted == 1
        labels: { severity: critical }
        annotations:
          summary: The mirror of {{ $labels.chain }} has caught its operator
          description: It keeps the evidence in its data directory.
      - alert: PawlMirrorBehind
        expr: pawl_actor_lag{actor="mirror"} > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The mirror of {{ $labels.chain }} is over 100 blocks behind
          description: pawl status says what it waits for.

  - name: pawl-object-storage
    rules:
      - alert: PawlObjectStoreFailing
        expr: pawl_object_store_failing == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The object store of {{ $labels.instance }} fails
          description: Sequencing goes on, but the disk fills and reads of old history may fail. pawl status has the error.
      - alert: PawlUploadsBehind
        expr: pawl_upload_pending_files > 10
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Over ten archive files of {{ $labels.chain }} wait for upload
          description: Files stay on the disk until they are uploaded.

  - name: pawl-cluster
    rules:
      - alert: PawlNoLeader
        expr: max by (job) (pawl_cluster_role{role="leader"}) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The cluster {{ $labels.job }} has no leader
          description: It takes no transactions. Look at etcd, and at pawl status on each member.
      - alert: PawlOneMemberLeft
        expr: max by (job) (pawl_cluster_members) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The cluster {{ $labels.job }} has one member left
          description: Submits get 429 once etcd holds cluster.tailBytes, until a second member is back.
      - alert: PawlMemberMissing
        # A pod that cannot be scheduled is no target, so PawlDown does not see it.
        expr: 1 < max by (job) (pawl_cluster_members) < max by (job) (max_over_time(pawl_cluster_members[1d]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The cluster {{ $labels.job }} has fewer members than within the last day
          description: pawl status lists those that run.
      - alert: PawlMemberInTrouble
        expr: pawl_cluster_trouble == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The member {{ $labels.instance }} is in trouble
          description: It cannot reach etcd or a peer, cannot catch up, or is not fit to lead. pawl status says which.
