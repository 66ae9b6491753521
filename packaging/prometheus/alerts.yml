# Example alerts for collectors that are scraped as the job "phasetrace". Set the thresholds to suit.
groups:
  - name: phasetrace-targets
    rules:
      - alert: PhaseSlow
        expr: |
          histogram_quantile(0.99,
            sum by (phase, process, le) (rate(phasetrace_phase_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The p99 of {{ $labels.phase }} in {{ $labels.process }} is above 500 ms.

      - alert: PhaseStarvedOfCpu
        expr: |
          sum without (state) (rate(phasetrace_phase_state_seconds_total{state=~"runqueue|throttled"}[5m]))
            / sum without (state) (rate(phasetrace_phase_state_seconds_total[5m])) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.phase }} waits for a CPU {{ $value | humanizePercentage }} of its time."

      - alert: WorkersImbalanced
        expr: avg_over_time(phasetrace_phase_imbalance_ratio[5m]) > 2
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The busiest worker of {{ $labels.phase }} takes {{ $value | humanize }} times the average.

      - alert: JvmPausedOften
        expr: sum without (pause) (rate(phasetrace_jvm_gc_pause_seconds_sum[5m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.process }} is in GC pauses {{ $value | humanizePercentage }} of the time."

  - name: phasetrace-collectors
    rules:
      - alert: PhasetraceDown
        expr: up{job="phasetrace"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The collector does not answer.

      - alert: PhasetraceLosesData
        expr: rate(phasetrace_samples_lost_total[5m]) + rate(phasetrace_events_lost_total[5m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The collector keeps losing events. Raise --buffer-size, or trace less.

      - alert: PhasetraceCannotRecord
        expr: increase(phasetrace_recording_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: A flight recording could not be written. The collector's log says why.
