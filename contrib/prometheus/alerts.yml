# Alerts on gpuinfo-exporter's metrics, for rule_files in prometheus.yml.
groups:
  - name: gpuinfo
    rules:
      # The only rule that depends on the job's name.
      - alert: GpuinfoExporterDown
        expr: up{job="gpuinfo"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "gpuinfo-exporter on {{ $labels.instance }} cannot be scraped"
          description: "See 'systemctl status gpuinfo-exporter' there."

      # Longer than the daemon's first probe may take.
      - alert: GpuinfoDaemonDown
        expr: gpuinfo_up == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "gpuinfod on {{ $labels.instance }} does not answer"
          description: "See 'systemctl status gpuinfod' there."

      # While the driver reloads, gpuinfo_healthy is absent. So this needs no delay.
      - alert: GpuLost
        expr: gpuinfo_problem{code="gpu_lost"} and ignoring (code, severity, pci_address) gpuinfo_healthy == 0
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.pci_address }} on {{ $labels.instance }} is gone"
          description: "Run 'gpuinfo-cli health' there."

      - alert: GpuNodeUnhealthy
        expr: gpuinfo_problem{severity="error", code!="gpu_lost"} and ignoring (code, severity, pci_address) gpuinfo_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is unfit for jobs: {{ $labels.code }}"
          description: "Run 'gpuinfo-cli health' there."

      - alert: GpuHealthUnknown
        expr: gpuinfo_up == 1 unless gpuinfo_healthy
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The GPUs of {{ $labels.instance }} do not settle"
          description: "Run 'gpuinfo-cli watch' there, and see dmesg."

      - alert: GpuSensorsFailing
        expr: gpuinfo_problem{code="sensor_read_failed"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sensors of GPU {{ $labels.pci_address }} on {{ $labels.instance }} keep failing"
          description: "Run 'gpuinfo-cli health' there."

      # Limits differ by model: see temp*_crit in the GPU's hwmon folder.
      - alert: GpuHot
        expr: max without (sensor) (gpuinfo_gpu_temperature_celsius) >= 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.pci_address }} on {{ $labels.instance }} is at {{ $value }} C"
          description: "Check its cooling."

      - alert: GpuCorrectableEccErrors
        expr: sum without (block) (increase(gpuinfo_gpu_ecc_correctable_errors_total[1h])) > 100
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.pci_address }} on {{ $labels.instance }} corrects many ECC errors"
          description: "Run 'gpuinfo-cli status --long' there."
