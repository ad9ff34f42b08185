# Picks a testbed's metrics ports, and labels their series. In a PodMonitor's spelling.
- sourceLabels: [__meta_kubernetes_pod_container_port_name]
  regex: metrics(-sidecar)?
  action: keep
- {targetLabel: job, replacement: pqlab-testbed}
- {targetLabel: namespace, sourceLabels: [__meta_kubernetes_namespace]}
# A testbed installed by hand goes by its release's name.
- {targetLabel: run, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_instance]}
- {targetLabel: run, sourceLabels: [__meta_kubernetes_pod_label_pqlab_run], regex: (.+)}
- {targetLabel: trial, sourceLabels: [__meta_kubernetes_pod_label_pqlab_trial]}
- {targetLabel: cell, sourceLabels: [__meta_kubernetes_pod_label_pqlab_cell]}
- {targetLabel: algorithm, sourceLabels: [__meta_kubernetes_pod_label_pqlab_algorithm]}
- {targetLabel: delivery, sourceLabels: [__meta_kubernetes_pod_label_pqlab_delivery]}
- {targetLabel: role, sourceLabels: [__meta_kubernetes_pod_label_app_kubernetes_io_component]}
- {targetLabel: container, sourceLabels: [__meta_kubernetes_pod_container_name]}
# A sidecar runs in its host's container, and has series of its own.
- {targetLabel: container, sourceLabels: [__meta_kubernetes_pod_container_port_name], regex: metrics-(.+)}
# No label names the pod, so a trial that is run again carries on its own series, and is not counted twice.
- {targetLabel: instance, sourceLabels: [role, container], separator: /}
- {action: labeldrop, regex: pod}
