{{- if (.Values.googleManagedPrometheus).enabled -}}
apiVersion: monitoring.googleapis.com/v1
kind: PodMonitoring
metadata:
  name: {{ include "kube-hotloop.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kube-hotloop.labels" (list .) | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "kube-hotloop.selector" . | nindent 6 }}
  endpoints:
    - {{- merge (dict "port" "metrics") (.Values.googleManagedPrometheus.endpoint | default dict) (dict "interval" "30s") | toYaml | nindent 6 }}
---
{{- /* Google's rules have no keep_firing_for. */}}
{{- $spec := include "kube-hotloop.rules" . | fromYaml }}
{{- range $spec.groups }}{{ range .rules }}{{ $_ := unset . "keep_firing_for" }}{{ end }}{{ end }}
# The namespaced kind, Rules, would put the exporter's namespace on every alert.
apiVersion: monitoring.googleapis.com/v1
kind: ClusterRules
metadata:
  name: {{ include "kube-hotloop.globalName" . }}
  labels: {{- include "kube-hotloop.labels" (list .) | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
{{- end }}
