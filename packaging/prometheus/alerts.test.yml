# For `promtool test rules`. The instance "bad" sets off every alert, and "good" none.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="phasetrace", instance="bad"}', values: 0x30}
      - {series: 'up{job="phasetrace", instance="good"}', values: 1x30}
      - {series: 'up{job="other", instance="good"}', values: 0x30}
      - {series: 'phasetrace_samples_lost_total{instance="bad"}', values: 0x30}
      - {series: 'phasetrace_events_lost_total{instance="bad"}', values: 0+5x30}
      - {series: 'phasetrace_samples_lost_total{instance="good"}', values: 0x15 9x15}
      - {series: 'phasetrace_events_lost_total{instance="good"}', values: 7x30}
      - {series: 'phasetrace_recording_failures_total{instance="bad"}', values: 0x15 1x15}
      - {series: 'phasetrace_recording_failures_total{instance="good"}', values: 3x30}
      - {series: 'phasetrace_phase_duration_seconds_bucket{phase="query", process="bad", le="0.5"}', values: 0+95x30}
      - {series: 'phasetrace_phase_duration_seconds_bucket{phase="query", process="bad", le="1"}', values: 0+100x30}
      - {series: 'phasetrace_phase_duration_seconds_bucket{phase="query", process="bad", le="+Inf"}', values: 0+100x30}
      - {series: 'phasetrace_phase_duration_seconds_bucket{phase="query", process="good", le="0.5"}', values: 0+999x30}
      - {series: 'phasetrace_phase_duration_seconds_bucket{phase="query", process="good", le="+Inf"}', values: 0+1000x30}
      - {series: 'phasetrace_phase_state_seconds_total{instance="bad", phase="query", state="running"}', values: 0+30x30}
      - {series: 'phasetrace_phase_state_seconds_total{instance="bad", phase="query", state="runqueue"}', values: 0+10x30}
      - {series: 'phasetrace_phase_state_seconds_total{instance="bad", phase="query", state="throttled"}', values: 0+10x30}
      - {series: 'phasetrace_phase_state_seconds_total{instance="good", phase="query", state="runqueue"}', values: 0+10x30}
      - {series: 'phasetrace_phase_state_seconds_total{instance="good", phase="query", state="blocked"}', values: 0+40x30}
      - {series: 'phasetrace_phase_imbalance_ratio{instance="bad", phase="query"}', values: 3x30}
      - {series: 'phasetrace_phase_imbalance_ratio{instance="good", phase="query"}', values: 1x17 9 1x12}
      - {series: 'phasetrace_jvm_gc_pause_seconds_sum{instance="bad", process="java", pause="Young"}', values: 0+4.5x30}
      - {series: 'phasetrace_jvm_gc_pause_seconds_sum{instance="bad", process="java", pause="Full"}', values: 0+4.5x30}
      - {series: 'phasetrace_jvm_gc_pause_seconds_sum{instance="good", process="java", pause="Young"}', values: 0+4.5x30}
    alert_rule_test:
      - alertname: PhaseSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, phase: query, process: bad}
            exp_annotations: {summary: The p99 of query in bad is above 500 ms.}
      - alertname: PhaseStarvedOfCpu
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, phase: query}
            exp_annotations: {summary: query waits for a CPU 40% of its time.}
      - alertname: WorkersImbalanced
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, instance: bad, phase: query}
            exp_annotations: {summary: The busiest worker of query takes 3 times the average.}
      - alertname: JvmPausedOften
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, process: java}
            exp_annotations: {summary: java is in GC pauses 15% of the time.}
      - alertname: PhasetraceDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, job: phasetrace}
            exp_annotations: {summary: The collector does not answer.}
      - alertname: PhasetraceLosesData
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: The collector keeps losing events. Raise --buffer-size, or trace less.
      - alertname: PhasetraceCannotRecord
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad}
            exp_annotations:
              summary: A flight recording could not be written. The collector's log says why.
