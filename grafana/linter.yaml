# For Grafana's linter: dashboard-linter lint --strict --config grafana/linter.yaml charts/pqlab/dashboards/FILE
# The dashboards pass that of September 2024. No test runs it, so run it by hand after a change.
exclusions:
  template-job-rule: &by-run
    reason: Series are chosen by run and trial, as every trial has new pods.
  template-instance-rule: *by-run
  target-job-rule: *by-run
  target-instance-rule: *by-run
