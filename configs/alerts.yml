# Prometheus rules for the metrics of: lockstep telemetry --prometheus FILE
groups:
  - name: lockstep
    rules:
      - alert: LockstepLinkDegraded
        expr: lockstep_link_degraded == 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "A link of {{ $labels.device }} has less width or speed than it should"}
      - alert: LockstepLinkErrors
        expr: increase(lockstep_nvlink_errors_total{kind!="replays"}[1h]) > 0
        labels: {severity: warning}
        annotations: {summary: "NVLink {{ $labels.link }} of {{ $labels.device }} has new errors"}
      - alert: LockstepDeviceConvicted
        expr: lockstep_device_quarantined{drill="false"} == 1
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.device }} is quarantined"}
      - alert: LockstepScanOverdue
        expr: time() - lockstep_last_scan_timestamp_seconds > 7 * 86400
        labels: {severity: info}
        annotations: {summary: "{{ $labels.device }} has not passed a scan for a week"}
