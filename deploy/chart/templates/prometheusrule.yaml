{{- if include "kube-hotloop.enabled" (list . "prometheusRule") -}}
{{- $stack := include "kube-hotloop.stackLabel" . | fromYaml -}}
{{- /* Has the Prometheus that scrapes the exporter run the rules, in place of Thanos Ruler. */ -}}
{{- $openShift := dict -}}
{{- if (.Values.openShift).userWorkloadMonitoring -}}
  {{- $openShift = dict "openshift.io/prometheus-rule-evaluation-scope" "leaf-prometheus" -}}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kube-hotloop.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kube-hotloop.labels" (list . .Values.prometheusRule.labels $stack $openShift) | nindent 4 }}
spec: {{- include "kube-hotloop.rules" . | nindent 2 }}
{{- end }}
