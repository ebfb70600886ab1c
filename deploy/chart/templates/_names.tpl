{{/* Short enough for "-audit" to follow within a Service's 63 characters. */}}
{{- define "kube-hotloop.fullname" -}}
{{- $name := ternary .Release.Name (print .Release.Name "-kube-hotloop") (contains "kube-hotloop" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 57 | trimSuffix "-" -}}
{{- end -}}

{{/* For objects outside the release's namespace, where two releases of one name must not collide. */}}
{{- define "kube-hotloop.globalName" -}}
{{- list (include "kube-hotloop.fullname" .) .Release.Namespace | uniq | join "." -}}
{{- end -}}

{{- define "kube-hotloop.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (include "kube-hotloop.fullname" .) -}}
{{- end -}}

{{- define "kube-hotloop.auditName" -}}
{{- include "kube-hotloop.fullname" . }}-audit
{{- end -}}

{{- define "kube-hotloop.selector" -}}
app.kubernetes.io/name: kube-hotloop
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root context, then maps of more labels. Earlier ones win, and none can change the selector. */}}
{{- define "kube-hotloop.labels" -}}
{{- $root := first . -}}
{{- $labels := include "kube-hotloop.selector" $root | fromYaml -}}
{{- $standard := dict "app.kubernetes.io/version" $root.Chart.AppVersion "app.kubernetes.io/managed-by" $root.Release.Service -}}
{{- range concat (rest .) (list $root.Values.commonLabels $standard) -}}
  {{- range $key, $value := . -}}
    {{- if not (or (hasKey $labels $key) (kindIs "invalid" $value)) -}}
      {{- $_ := set $labels $key (toString $value) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toYaml $labels -}}
{{- end -}}

{{/* Takes the root context and the name of a section. Empty when that section is off. */}}
{{- define "kube-hotloop.enabled" -}}
{{- $values := (first .).Values -}}
{{- $enabled := (get $values (last .)).enabled -}}
{{- $implied := or $values.kubePrometheusStack.release (and ($values.openShift).userWorkloadMonitoring (ne (last .) "dashboards")) -}}
{{- if ternary $enabled $implied (kindIs "bool" $enabled) }}true{{ end -}}
{{- end -}}

{{/* kube-prometheus-stack selects only the monitors and rules that carry this label. */}}
{{- define "kube-hotloop.stackLabel" -}}
{{- with .Values.kubePrometheusStack.release }}release: {{ quote . }}{{ end -}}
{{- end -}}

{{/* The base of every link to a runbook in files/. */}}
{{- define "kube-hotloop.ownRunbooks" }}http://localhost:19409/runbooks{{ end -}}
