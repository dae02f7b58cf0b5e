# promtool test rules alerts-test.yml
rule_files: [alerts.yml]
tests:
  - name: the exporter is down, and another job's target too
    interval: 1m
    input_series:
      - series: 'up{job="gpuinfo",instance="a"}'
        values: 0x10
      - series: 'up{job="node",instance="b"}'
        values: 0x10
    alert_rule_test:
      - {eval_time: 4m, alertname: GpuinfoExporterDown, exp_alerts: []}
      - eval_time: 5m
        alertname: GpuinfoExporterDown
        exp_alerts:
          - exp_labels: {instance: a, job: gpuinfo, severity: warning}
            exp_annotations:
              summary: "gpuinfo-exporter on a cannot be scraped"
              description: "See 'systemctl status gpuinfo-exporter' there."

  - name: one node's textfile is no longer written
    interval: 1m
    input_series:
      - series: 'node_textfile_mtime_seconds{instance="a",file="/var/lib/gpuinfo.prom"}'
        values: 0x10
      - series: 'node_textfile_mtime_seconds{instance="a",file="/var/lib/other.prom"}'
        values: 0x10
      - series: 'node_textfile_mtime_seconds{instance="b",file="/var/lib/gpuinfo.prom"}'
        values: 0+60x10
    alert_rule_test:
      - {eval_time: 5m, alertname: GpuinfoTextfileStale, exp_alerts: []}
      - eval_time: 6m
        alertname: GpuinfoTextfileStale
        exp_alerts:
          - exp_labels: {instance: a, file: /var/lib/gpuinfo.prom, severity: warning}
            exp_annotations:
              summary: "The GPU metrics of a are out of date"
              description: "See whether 'gpuinfo-cli export prometheus --follow' runs there."

  - name: one daemon stays down, and one only restarts
    interval: 1m
    input_series:
      - series: 'gpuinfo_up{instance="a"}'
        values: 0x5
      - series: 'gpuinfo_up{instance="b"}'
        values: 1 1 0 0 1
    alert_rule_test:
      - eval_time: 3m
        alertname: GpuinfoDaemonDown
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: "gpuinfod on a does not answer"
              description: "See 'systemctl status gpuinfod' there."

  - name: one node loses a GPU, and one reloads its driver
    interval: 1m
    input_series:
      - series: 'gpuinfo_problem{instance="a",code="gpu_lost",severity="error",pci_address="0000:03:00.0"}'
        values: _ 1x5
      - series: 'gpuinfo_problem{instance="b",code="probe_pending",severity="warning"}'
        values: _ 1x5
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuLost, exp_alerts: []}
      - eval_time: 1m
        alertname: GpuLost
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", code: gpu_lost, severity: critical}
            exp_annotations:
              summary: "GPU 0000:03:00.0 on a is gone"
              description: "Run 'gpuinfo-cli health' there."
      - {eval_time: 5m, alertname: GpuNodeUnhealthy, exp_alerts: []}

  - name: an error makes a node unhealthy, and a warning does not
    interval: 1m
    input_series:
      - series: 'gpuinfo_problem{instance="a",code="probe_timeout",severity="error"}'
        values: 1x5
      - series: 'gpuinfo_problem{instance="a",code="gpu_passed_through",severity="warning"}'
        values: 1x5
    alert_rule_test:
      - {eval_time: 0m, alertname: GpuNodeUnhealthy, exp_alerts: []}
      - eval_time: 1m
        alertname: GpuNodeUnhealthy
        exp_alerts:
          - exp_labels: {instance: a, code: probe_timeout, severity: critical}
            exp_annotations:
              summary: "a is unfit for jobs: probe_timeout"
              description: "Run 'gpuinfo-cli health' there."

  - name: lasting warnings alert, unless they only describe the node
    interval: 1m
    input_series:
      - series: 'gpuinfo_problem{instance="a",code="pcie_degraded",severity="warning",pci_address="0000:03:00.0"}'
        values: 1x10
      - series: 'gpuinfo_problem{instance="a",code="warm_hbm",severity="warning"}'
        values: 1x10
      - series: 'gpuinfo_problem{instance="b",code="thermal_throttling",severity="warning"}'
        values: 1 1 1 stale
      - series: 'gpuinfo_problem{instance="b",code="runtime_not_found",severity="warning"}'
        values: 1x10
      - series: 'gpuinfo_problem{instance="b",code="sensor_read_failed",severity="warning"}'
        values: 1x10
      - series: 'gpuinfo_problem{instance="b",code="too_hot",severity="error"}'
        values: 1x10
    alert_rule_test:
      - {eval_time: 4m, alertname: GpuNodeWarning, exp_alerts: []}
      - eval_time: 5m
        alertname: GpuNodeWarning
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", code: pcie_degraded, severity: warning}
            exp_annotations:
              summary: "a is slow or at risk: pcie_degraded"
              description: "Run 'gpuinfo-cli health' there."
          - exp_labels: {instance: a, code: warm_hbm, severity: warning}
            exp_annotations:
              summary: "a is slow or at risk: warm_hbm"
              description: "Run 'gpuinfo-cli health' there."

  - name: health stays unknown
    interval: 1m
    input_series:
      - series: 'gpuinfo_up{instance="a"}'
        values: 1x10
      - series: 'gpuinfo_up{instance="b"}'
        values: 1x10
      - series: 'gpuinfo_healthy{instance="b"}'
        values: 0x10
      - series: 'gpuinfo_up{instance="c"}'
        values: 0x10
    alert_rule_test:
      - {eval_time: 9m, alertname: GpuHealthUnknown, exp_alerts: []}
      - eval_time: 10m
        alertname: GpuHealthUnknown
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: "The health of a stays unknown"
              description: "Run 'gpuinfo-cli health' there for the reason."

  - name: a sensor keeps failing
    interval: 1m
    input_series:
      - series: 'gpuinfo_problem{instance="a",code="sensor_read_failed",severity="warning",pci_address="0000:03:00.0"}'
        values: 1x15
    alert_rule_test:
      - {eval_time: 14m, alertname: GpuSensorsFailing, exp_alerts: []}
      - eval_time: 15m
        alertname: GpuSensorsFailing
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", code: sensor_read_failed, severity: warning}
            exp_annotations:
              summary: "Sensors of GPU 0000:03:00.0 on a keep failing"
              description: "Run 'gpuinfo-cli health' there."

  - name: two hot sensors are one alert
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_temperature_celsius{instance="a",pci_address="0000:03:00.0",sensor="junction"}'
        values: 104x10
      - series: 'gpuinfo_gpu_temperature_celsius{instance="a",pci_address="0000:03:00.0",sensor="mem"}'
        values: 101x10
      - series: 'gpuinfo_gpu_temperature_celsius{instance="b",pci_address="0000:03:00.0",sensor="mem"}'
        values: 99x10
    alert_rule_test:
      - eval_time: 10m
        alertname: GpuHot
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", severity: warning}
            exp_annotations:
              summary: "GPU 0000:03:00.0 on a is at 104 C"
              description: "Check its cooling."

  - name: a sensor's own limit decides what is hot
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_temperature_celsius{instance="a",pci_address="0000:03:00.0",sensor="mem"}'
        values: 90x10
      - series: 'gpuinfo_gpu_temperature_critical_celsius{instance="a",pci_address="0000:03:00.0",sensor="mem"}'
        values: 94x10
      - series: 'gpuinfo_gpu_temperature_celsius{instance="b",pci_address="0000:03:00.0",sensor="junction"}'
        values: 102x10
      - series: 'gpuinfo_gpu_temperature_critical_celsius{instance="b",pci_address="0000:03:00.0",sensor="junction"}'
        values: 110x10
    alert_rule_test:
      - eval_time: 10m
        alertname: GpuHot
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", severity: warning}
            exp_annotations:
              summary: "GPU 0000:03:00.0 on a is at 90 C"
              description: "Check its cooling."

  - name: new correctable errors alert, and old ones do not
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_ecc_correctable_errors_total{instance="a",pci_address="0000:03:00.0",block="umc"}'
        values: 0+3x60
      - series: 'gpuinfo_gpu_ecc_correctable_errors_total{instance="b",pci_address="0000:03:00.0",block="umc"}'
        values: 5000x60
    alert_rule_test:
      - {eval_time: 10m, alertname: GpuCorrectableEccErrors, exp_alerts: []}
      - eval_time: 60m
        alertname: GpuCorrectableEccErrors
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", severity: warning}
            exp_annotations:
              summary: "GPU 0000:03:00.0 on a corrects many ECC errors"
              description: "Run 'gpuinfo-cli status --long' there."

  - name: a job and a private process idle, another job works now and then, and one GPU is free
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_info{instance="a",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="a",pci_address="0000:03:00.0",index="0"}'
        values: 2x40
      - series: 'gpuinfo_gpu_job_info{instance="a",pci_address="0000:03:00.0",index="0",job_kind="slurm",job_id="42"}'
        values: 1x40
      - series: 'gpuinfo_gpu_busy_ratio{instance="a",pci_address="0000:03:00.0"}'
        values: 0x40
      - series: 'gpuinfo_gpu_info{instance="b",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="b",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_suspended{instance="b",pci_address="0000:03:00.0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_info{instance="c",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="c",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_job_info{instance="c",pci_address="0000:03:00.0",index="0",job_kind="slurm",job_id="43"}'
        values: 1x40
      - series: 'gpuinfo_gpu_busy_ratio{instance="c",pci_address="0000:03:00.0"}'
        values: 0x15 0.9 0x25
      - series: 'gpuinfo_gpu_info{instance="d",pci_address="0000:03:00.0",index="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="d",pci_address="0000:03:00.0",index="0"}'
        values: 0x40
      - series: 'gpuinfo_gpu_busy_ratio{instance="d",pci_address="0000:03:00.0"}'
        values: 0x40
    alert_rule_test:
      - {eval_time: 29m, alertname: GpuHeldAndIdle, exp_alerts: []}
      - eval_time: 30m
        alertname: GpuHeldAndIdle
        exp_alerts:
          - exp_labels: {instance: a, index: "0", pci_address: "0000:03:00.0", job_kind: slurm, job_id: "42", severity: info}
            exp_annotations:
              summary: "GPU 0 on a is held and idle"
              description: "Run 'gpuinfo-cli ps --gpu 0' there."
          - exp_labels: {instance: b, index: "0", pci_address: "0000:03:00.0", severity: info}
            exp_annotations:
              summary: "GPU 0 on b is held and idle"
              description: "Run 'gpuinfo-cli ps --gpu 0' there."

  - name: one partition of a busy GPU idles
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_info{instance="a",pci_address="0000:03:00.0",index="8",partition="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="a",pci_address="0000:03:00.0",index="8"}'
        values: 1x40
      - series: 'gpuinfo_gpu_job_info{instance="a",pci_address="0000:03:00.0",index="8",job_kind="slurm",job_id="42"}'
        values: 1x40
      - series: 'gpuinfo_gpu_info{instance="a",pci_address="0000:03:00.0",index="9",partition="1"}'
        values: 1x40
      - series: 'gpuinfo_gpu_processes{instance="a",pci_address="0000:03:00.0",index="9"}'
        values: 1x40
      - series: 'gpuinfo_gpu_job_info{instance="a",pci_address="0000:03:00.0",index="9",job_kind="slurm",job_id="43"}'
        values: 1x40
      - series: 'gpuinfo_gpu_busy_ratio{instance="a",pci_address="0000:03:00.0"}'
        values: 0.5x40
      - series: 'gpuinfo_gpu_partition_busy_ratio{instance="a",pci_address="0000:03:00.0",partition="0"}'
        values: 1x40
      - series: 'gpuinfo_gpu_partition_busy_ratio{instance="a",pci_address="0000:03:00.0",partition="1"}'
        values: 0x40
    alert_rule_test:
      - eval_time: 30m
        alertname: GpuHeldAndIdle
        exp_alerts:
          - exp_labels: {instance: a, index: "9", pci_address: "0000:03:00.0", job_kind: slurm, job_id: "43", severity: info}
            exp_annotations:
              summary: "GPU 9 on a is held and idle"
              description: "Run 'gpuinfo-cli ps --gpu 9' there."

  - name: memory alerts only if there is much of it, and all partitions are known to have no process
    interval: 1m
    input_series:
      - series: 'gpuinfo_gpu_memory_used_bytes{instance="a",pci_address="0000:03:00.0"}'
        values: 4294967296x20
      - series: 'gpuinfo_gpu_processes{instance="a",pci_address="0000:03:00.0",index="0"}'
        values: 0x20
      - series: 'gpuinfo_gpu_memory_used_bytes{instance="b",pci_address="0000:03:00.0"}'
        values: 4294967296x20
      - series: 'gpuinfo_gpu_processes{instance="b",pci_address="0000:03:00.0",index="0"}'
        values: 0x20
      - series: 'gpuinfo_gpu_processes{instance="b",pci_address="0000:03:00.0",index="1"}'
        values: 1x20
      - series: 'gpuinfo_gpu_memory_used_bytes{instance="c",pci_address="0000:03:00.0"}'
        values: 300000000x20
      - series: 'gpuinfo_gpu_processes{instance="c",pci_address="0000:03:00.0",index="0"}'
        values: 0x20
      - series: 'gpuinfo_gpu_memory_used_bytes{instance="d",pci_address="0000:03:00.0"}'
        values: 4294967296x20
    alert_rule_test:
      - {eval_time: 14m, alertname: GpuMemoryWithoutProcess, exp_alerts: []}
      - eval_time: 15m
        alertname: GpuMemoryWithoutProcess
        exp_alerts:
          - exp_labels: {instance: a, pci_address: "0000:03:00.0", severity: warning}
            exp_annotations:
              summary: "GPU 0000:03:00.0 on a has 4GiB in use, and no process"
              description: "A job may have left it behind. See dmesg there; a GPU reset frees it."
