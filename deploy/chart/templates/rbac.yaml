{{- if .Values.rbac.create }}
{{- $name := include "kube-hotloop.globalName" . }}
{{- $rules := include "kube-hotloop.watchRules" . }}
{{- include "kube-hotloop.grant" (dict "root" . "name" $name "namespace" .Values.watchNamespace "rules" $rules) }}
{{- $logNamespaces := .Values.logs.namespaces }}
{{- if and .Values.logs.controllers (not $logNamespaces) }}{{ $logNamespaces = list .Values.watchNamespace }}{{ end }}
{{- range $logNamespaces }}
{{- $rules := include "kube-hotloop.logRules" $ }}
{{- include "kube-hotloop.grant" (dict "root" $ "name" (print $name "-logs") "namespace" . "rules" $rules) }}
{{- end }}
{{- end }}
