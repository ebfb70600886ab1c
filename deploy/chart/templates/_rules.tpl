{{/* The groups of files/rules.yaml as the values shape them, under the key `groups`. */}}
{{- define "kube-hotloop.rules" -}}
{{- $settings := .Values.prometheusRule -}}
{{- $base := trimSuffix "/" .Values.runbookBaseUrl -}}
{{- $alerts := list -}}
{{- $groups := list -}}

{{- /* Read as data: the braces in the rules are for Prometheus to evaluate. */ -}}
{{- range (.Files.Get "files/rules.yaml" | fromYaml).groups -}}
  {{- $rules := list -}}
  {{- range .rules -}}
    {{- if .alert -}}
      {{- $alerts = append $alerts .alert -}}
      {{- $_ := set .annotations "runbook_url" (replace (include "kube-hotloop.ownRunbooks" $) $base .annotations.runbook_url) -}}
      {{- /* OpenShift overwrites `namespace` on every alert, so routes need the object's under another name. */ -}}
      {{- if and ($.Values.openShift).userWorkloadMonitoring (contains "$labels.namespace" .annotations.summary) -}}
        {{- $_ := set .labels "exported_namespace" "{{ $labels.namespace }}" -}}
      {{- end -}}
      {{- $_ := merge .labels ($settings.alertLabels | default dict) -}}
    {{- end -}}
    {{- if not (has .alert $settings.disabledAlerts) }}{{ $rules = append $rules . }}{{ end -}}
  {{- end -}}
  {{- if $rules }}{{ $groups = append $groups (set . "rules" $rules) }}{{ end -}}
{{- end -}}

{{- range $settings.disabledAlerts -}}
  {{- if not (has . $alerts) -}}
    {{- fail (printf "prometheusRule.disabledAlerts: there is no alert %s. The alerts are %s" . (uniq $alerts | join ", ")) -}}
  {{- end -}}
{{- end -}}
{{- dict "groups" $groups | toYaml -}}
{{- end -}}
