prometheusdir = $(pkgdatadir)/prometheus
dist_prometheus_DATA = contrib/prometheus/alerts.yml contrib/prometheus/dashboard.json
EXTRA_DIST += contrib/prometheus/alerts-test.yml docs/prometheus.md
