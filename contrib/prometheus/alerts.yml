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

      # node_exporter goes on serving the file after 'gpuinfo-cli export prometheus' has stopped.
      - alert: GpuinfoTextfileStale
        expr: time() - node_textfile_mtime_seconds{file=~"(.*/)?gpuinfo.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: "The GPU metrics of {{ $labels.instance }} are out of date"
          description: "See whether 'gpuinfo-cli export prometheus --follow' runs there."

      # Longer than the daemon's first probe may take.
      - alert: GpuinfoDaemonDown
        expr: gpuinfo_up == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "gpuinfod on {{ $labels.instance }} does not answer"
          description: "See 'systemctl status gpuinfod' there."

      # The daemon waits out a reload of the driver before it calls a GPU lost, so this needs no delay.
      - alert: GpuLost
        expr: gpuinfo_problem{severity="error", code="gpu_lost"}
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.pci_address }} on {{ $labels.instance }} is gone"
          description: "Run 'gpuinfo-cli health' there."

      - alert: GpuNodeUnhealthy
        expr: gpuinfo_problem{severity="error", code!="gpu_lost"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is unfit for jobs: {{ $labels.code }}"
          description: "Run 'gpuinfo-cli health' there."

      # This takes every warning, a site's own rules included, but for those that describe how a
      # node is set up and those that have an alert of their own.
      - alert: GpuNodeWarning
        expr: >
          gpuinfo_problem{severity="warning",
            code!~"no_gpu|runtime_not_found|gpu_passed_through|gpu_unsupported_by_runtime|attribute_query_failed",
            code!~"probe_pending|sensor_read_failed"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is slow or at risk: {{ $labels.code }}"
          description: "Run 'gpuinfo-cli health' there."

      - alert: GpuHealthUnknown
        expr: gpuinfo_up == 1 unless gpuinfo_healthy
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The health of {{ $labels.instance }} stays unknown"
          description: "Run 'gpuinfo-cli health' there for the reason."

      - alert: GpuSensorsFailing
        expr: gpuinfo_problem{code="sensor_read_failed"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Sensors of GPU {{ $labels.pci_address }} on {{ $labels.instance }} keep failing"
          description: "Run 'gpuinfo-cli health' there."

      # This warns before the error too_hot. A sensor that has no limit of its own is held to 100 C.
      - alert: GpuHot
        expr: >
          max without (sensor) (
            gpuinfo_gpu_temperature_celsius >= gpuinfo_gpu_temperature_critical_celsius - 5
            or (gpuinfo_gpu_temperature_celsius >= 100 unless gpuinfo_gpu_temperature_critical_celsius))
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

      # The holder is a job if one is known, and otherwise any process. A partition is idle if its
      # whole GPU is, or by its own load where the GPU reports that.
      - alert: GpuHeldAndIdle
        expr: >
          (gpuinfo_gpu_job_info or on (instance, index) gpuinfo_gpu_processes > 0)
          and on (instance, index) (
            (gpuinfo_gpu_info and on (instance, pci_address) (gpuinfo_gpu_busy_ratio < 0.05 or gpuinfo_gpu_suspended == 1))
            or (gpuinfo_gpu_info and on (instance, pci_address, partition) gpuinfo_gpu_partition_busy_ratio < 0.05))
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "GPU {{ $labels.index }} on {{ $labels.instance }} is held and idle"
          description: "Run 'gpuinfo-cli ps --gpu {{ $labels.index }}' there."

      # The driver keeps a few hundred MiB for itself.
      - alert: GpuMemoryWithoutProcess
        expr: gpuinfo_gpu_memory_used_bytes > 2^30 and sum without (index) (gpuinfo_gpu_processes) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.pci_address }} on {{ $labels.instance }} has {{ $value | humanize1024 }}B in use, and no process"
          description: "A job may have left it behind. See dmesg there; a GPU reset frees it."
