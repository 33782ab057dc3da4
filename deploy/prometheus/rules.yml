# For those who maintain the gateways. Gas alarms reach the control room by MQTT, not from here.
groups:
  - name: pitwatch
    rules:
      - alert: PitwatchExporterDown
        expr: absent(pitwatch_broker_up == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The exporter or its broker is down, so the other alerts say nothing"
      - alert: PitwatchAgentDown
        # The second half holds a site that has vanished, as when a broker loses its state.
        expr: >
          pitwatch_agent_up == 0
          or (max_over_time(pitwatch_agent_up[1d]) unless pitwatch_agent_up)
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "No heartbeat from {{ $labels.site }}"
      - alert: PitwatchAgentRestarting
        expr: resets(pitwatch_agent_uptime_seconds[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "The agent of {{ $labels.site }} keeps restarting"
      - alert: PitwatchStoreFailing
        expr: pitwatch_store_failing == 1 or pitwatch_compaction_failing == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.site }} cannot write or compact its store"
      - alert: PitwatchLinkDown
        expr: pitwatch_link_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The link from {{ $labels.site }} to its {{ $labels.link }} is failing"
      - alert: PitwatchBlindSensors
        expr: pitwatch_blind_sensors > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} sensors of {{ $labels.site }} are silent or faulty"
      - alert: PitwatchModelDown
        expr: pitwatch_model_running == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} at {{ $labels.site }} gives no trusted estimate"
      - alert: PitwatchDiskLow
        expr: pitwatch_disk_free_bytes < 1e9
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} has under 1 GB free"
      - alert: PitwatchClockUntrusted
        expr: pitwatch_clock_untrusted == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The clock of {{ $labels.site }} is unset, or keeps stepping"
