# Run with: promtool test rules alerts.test.yaml
# In each case the node `bad` has the fault. The node `good` is healthy, or has the fault too briefly.
# ALERTS lists all that fires, so each case also shows that no other alert does.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a node is down
    interval: 1m
    input_series:
      - { series: 'up{job="pawl", instance="bad"}', values: 1 0x1 }
      - { series: 'up{job="pawl-orders", instance="good"}', values: 1 1 0 }
      - { series: 'up{job="other", instance="good"}', values: 0x2 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="PawlDown", instance="bad"}', value: 1 }]

  - name: a commit hangs
    interval: 1m
    input_series:
      - { series: 'pawl_journal_high_watermark{instance="bad"}', values: 9x4 }
      - { series: 'pawl_journal_high_watermark{instance="good"}', values: 9+10x4 }
      - { series: 'pawl_journal_low_watermark{instance="bad"}', values: 5x4 }
      - { series: 'pawl_journal_low_watermark{instance="good"}', values: 5+10x4 }
      - { series: 'pawl_journal_high_watermark{instance="idle"}', values: 9x4 }
      - { series: 'pawl_journal_low_watermark{instance="idle"}', values: 9x4 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: [{ labels: '{alertname="PawlCommitHangs", instance="bad"}', value: 1 }]

  - name: commits are slow
    interval: 1m
    input_series:
      - &up { series: 'up{job="pawl"}', values: 1x70 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="0.128", instance="bad"}', values: 0+90x12 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="0.128", instance="good"}', values: 0+995x12 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="0.512", instance="bad"}', values: 0+100x12 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="0.512", instance="good"}', values: 0+1000x12 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="+Inf", instance="bad"}', values: 0+100x12 }
      - { series: 'pawl_commit_duration_seconds_bucket{le="+Inf", instance="good"}', values: 0+1000x12 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{ labels: '{alertname="PawlCommitsSlow", instance="bad"}', value: 1 }]

  - name: overload lasts
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_http_refusals_total{code="overloaded", instance="bad"}', values: 0+5x12 }
      - { series: 'pawl_http_refusals_total{code="overloaded", instance="good"}', values: 0 500x11 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 12m
        exp_samples: [{ labels: '{alertname="PawlOverloaded", instance="bad"}', value: 1 }]

  - name: requests fail
    interval: 1m
    input_series:
      - { series: 'pawl_http_refusals_total{code="pruned", instance="bad"}', values: 0 0 1 }
      - { series: 'pawl_http_refusals_total{code="internal", instance="good"}', values: 7x2 }
      - { series: 'pawl_http_refusals_total{code="unauthorized", instance="good"}', values: 0+5x2 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="PawlRequestsFail", instance="bad"}', value: 1 }]

  - name: a node is read-only, and is no standby
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_read_only{instance="bad"}', values: 1x30 }
      - { series: 'pawl_read_only{instance="good"}', values: 1x30 }
      - { series: 'pawl_cluster_role{role="standby", instance="good"}', values: 1x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="PawlReadOnly", instance="bad"}', value: 1 }]

  - name: a reload was refused
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_config_last_reload_successful{instance="bad"}', values: 1 0x6 }
      - { series: 'pawl_config_last_reload_successful{instance="good"}', values: 1 1 0x5 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="PawlReloadFailed", instance="bad"}', value: 1 }]

  - name: an actor has failed
    interval: 1m
    input_series:
      - { series: 'pawl_actor_health{health="failed", instance="bad"}', values: 0 1 }
      - { series: 'pawl_actor_health{health="failed", instance="good"}', values: 0 0 }
      - { series: 'pawl_actor_health{health="running", instance="good"}', values: 1 1 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{alertname="PawlActorFailed", instance="bad"}', value: 1 }]

  - name: an actor was restarted, and not only its node
    interval: 1m
    input_series:
      - { series: 'pawl_actor_restarts_total{instance="bad"}', values: 0 0 1 }
      - { series: 'pawl_actor_restarts_total{instance="good"}', values: 3 3 0 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="PawlActorRestarted", instance="bad"}', value: 1 }]

  - name: the pruner has stalled
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_actor_trouble{actor="pruner", instance="bad"}', values: 0 1x11 }
      - { series: 'pawl_actor_trouble{actor="pruner", instance="good"}', values: 0 0 1x10 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: [{ labels: '{alertname="PawlPrunerStalled", instance="bad"}', value: 1 }]

  - name: an RPC is down
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_actor_trouble{actor="chain-monitor", instance="bad"}', values: 0 1x6 }
      - { series: 'pawl_actor_trouble{actor="chain-monitor", instance="good"}', values: 0 0 1x5 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="PawlFollowedChainStalled", instance="bad"}', value: 1 }]

  - name: batches and blocks are behind
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_chain_txs{level="sequenced", instance="bad"}', values: 10+10x8 }
      - { series: 'pawl_chain_txs{level="sequenced", instance="good"}', values: 10+10x8 }
      - { series: 'pawl_chain_txs{level="batched", instance="bad"}', values: 10x8 }
      - { series: 'pawl_chain_txs{level="batched", instance="good"}', values: 10+10x8 }
      - { series: 'pawl_chain_txs{level="sealed", instance="bad"}', values: 10x8 }
      - { series: 'pawl_chain_txs{level="sealed", instance="good"}', values: 0+10x8 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples: [{ labels: '{alertname="PawlChainBehind", instance="bad"}', value: 2 }]

  - name: finality has stalled
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_chain_txs{level="sealed", instance="bad"}', values: 0+10x70 }
      - { series: 'pawl_chain_txs{level="sealed", instance="good"}', values: 0+10x70 }
      - { series: 'pawl_chain_txs{level="finalized", instance="bad"}', values: 0x70 }
      - { series: 'pawl_chain_txs{level="finalized", instance="good"}', values: 0x19 0+10x50 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples: [{ labels: '{alertname="PawlFinalityStalled", instance="bad"}', value: 1 }]

  - name: a chain stays paused
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_chain_paused{instance="bad"}', values: 0 1x31 }
      - { series: 'pawl_chain_paused{instance="good"}', values: 0 0 1x30 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: [{ labels: '{alertname="PawlChainPaused", instance="bad"}', value: 1 }]

  - name: a chain is ahead of the clock
    interval: 1m
    input_series:
      - { series: 'pawl_chain_ahead_of_clock_seconds{instance="bad"}', values: 0 600x2 }
      - { series: 'pawl_chain_ahead_of_clock_seconds{instance="good"}', values: 0 0 600x1 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="PawlChainAheadOfClock", instance="bad"}', value: 1 }]

  - name: a message holds a head back
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_chain_blocked{instance="bad"}', values: 0 1x31 }
      - { series: 'pawl_chain_blocked{instance="good"}', values: 1x32 }
      - { series: 'pawl_chain_head{head="crossSafe", instance="bad"}', values: 7x32 }
      - { series: 'pawl_chain_head{head="crossSafe", instance="good"}', values: 7+1x32 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 31m
        exp_samples: [{ labels: '{alertname="PawlChainBlocked", instance="bad"}', value: 1 }]

  - name: a witness does not cosign
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_chain_witness_trouble{instance="bad"}', values: 0 1x11 }
      - { series: 'pawl_chain_witness_trouble{instance="good"}', values: 0 0 1x10 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: [{ labels: '{alertname="PawlWitnessInTrouble", instance="bad"}', value: 1 }]

  - name: a mirror has halted
    interval: 1m
    input_series:
      - { series: 'pawl_mirror_halted{instance="bad"}', values: 0 1x1 }
      - { series: 'pawl_mirror_halted{instance="good"}', values: 0x1 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: [{ labels: '{alertname="PawlMirrorHalted", instance="bad"}', value: 1 }]

  - name: a mirror is behind
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_actor_lag{actor="mirror", instance="bad"}', values: 101x10 }
      - { series: 'pawl_actor_lag{actor="mirror", instance="good"}', values: 100x10 }
      - { series: 'pawl_actor_lag{actor="timers", instance="good"}', values: 900x10 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="PawlMirrorBehind", instance="bad"}', value: 1 }]

  - name: the object store fails
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_object_store_failing{instance="bad"}', values: 0 1x16 }
      - { series: 'pawl_object_store_failing{instance="good"}', values: 0 0 1x15 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 16m
        exp_samples: [{ labels: '{alertname="PawlObjectStoreFailing", instance="bad"}', value: 1 }]

  - name: uploads are behind
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_upload_pending_files{instance="bad"}', values: 11+1x30 }
      - { series: 'pawl_upload_pending_files{instance="good"}', values: 200-7x28 0x1 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="PawlUploadsBehind", instance="bad"}', value: 1 }]

  - name: a member is in trouble
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_cluster_trouble{instance="bad"}', values: 0 1x6 }
      - { series: 'pawl_cluster_trouble{instance="good"}', values: 0 0 1x5 }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="PawlMemberInTrouble", instance="bad"}', value: 1 }]

  - name: a cluster has no leader, and another has changed its leader
    interval: 1m
    input_series:
      - { series: 'pawl_cluster_role{role="leader", job="bad", instance="a"}', values: 1 0x2 }
      - { series: 'pawl_cluster_role{role="standby", job="bad", instance="a"}', values: 0 1x2 }
      - { series: 'pawl_cluster_role{role="leader", job="good", instance="a"}', values: 1 0x2 }
      - { series: 'pawl_cluster_role{role="leader", job="good", instance="b"}', values: 0 0 1 1 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="PawlNoLeader", job="bad"}', value: 1 }]

  - name: a cluster has one member left
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_cluster_members{job="bad", instance="a"}', values: 1x5 }
      - { series: 'pawl_cluster_members{job="good", instance="a"}', values: 1x5 }
      - { series: 'pawl_cluster_members{job="good", instance="b"}', values: 2x5 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="PawlOneMemberLeft", job="bad"}', value: 1 }]

  - name: a member is missing
    interval: 1m
    input_series:
      - *up
      - { series: 'pawl_cluster_members{job="bad", instance="a"}', values: 3 2x11 }
      - { series: 'pawl_cluster_members{job="good", instance="a"}', values: 3 2 3x10 }
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 11m
        exp_samples: [{ labels: '{alertname="PawlMemberMissing", job="bad"}', value: 1 }]

  - name: every target has gone
    interval: 1m
    input_series:
      - { series: 'up{job="pawl"}', values: 1x9 stale }
      - { series: 'up{job="other"}', values: 1x15 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="PawlMissing"}', value: 1 }]
