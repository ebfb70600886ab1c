{{/* Values that are each valid, but cannot work together. All are reported at once. */}}
{{- define "kube-hotloop.check" -}}
{{- $monitor := include "kube-hotloop.enabled" (list . "serviceMonitor") -}}
{{- $rules := include "kube-hotloop.enabled" (list . "prometheusRule") -}}
{{- $google := (.Values.googleManagedPrometheus).enabled -}}
{{- $served := .Capabilities.APIVersions -}}
{{- $problems := list -}}

{{- with .Values -}}
  {{- if and .audit.enabled (gt (int .replicas) 1) -}}
    {{- $problems = append $problems "audit.enabled needs replicas=1: the API server sends each entry to one replica, so each would count only a part" -}}
  {{- end -}}
  {{- if and .audit.enabled (eq .audit.authentication "clientCertificate") (not .audit.existingSecret) -}}
    {{- $problems = append $problems "audit.authentication=clientCertificate needs audit.existingSecret, with the CA of the API server's certificate in client-ca.crt" -}}
  {{- end -}}
  {{- if and .audit.service.nodePort (eq .audit.service.type "ClusterIP") -}}
    {{- $problems = append $problems "audit.service.nodePort needs audit.service.type=NodePort or LoadBalancer" -}}
  {{- end -}}

  {{- if and (or .logs.selector .logs.maxStreams) (not (or .logs.namespaces .logs.controllers)) -}}
    {{- $problems = append $problems "logs.selector and logs.maxStreams need logs.namespaces or logs.controllers: without one no log is read" -}}
  {{- end -}}

  {{- range concat (.rbac.apiGroups | default list) (.rbac.extraApiGroups | default list) | uniq -}}
    {{- if has . (list "" "*") -}}
      {{- $problems = append $problems (printf "the API group %q under rbac would grant access to Secrets: name each group, or set rbac.discoverGroups or watchSecrets" .) -}}
    {{- else if has . $.Values.rbac.denyGroups -}}
      {{- $problems = append $problems (printf "%s is in rbac.denyGroups, which limits discovery only: take it out of rbac.apiGroups and rbac.extraApiGroups too" .) -}}
    {{- end -}}
  {{- end -}}
  {{- if has "secrets" .rbac.extraResources -}}
    {{- $problems = append $problems "secrets in rbac.extraResources would be readable but not watched: set watchSecrets instead" -}}
  {{- end -}}
  {{- if and (not .rbac.create) (or .rbac.discoverGroups .rbac.extraApiGroups .rbac.extraResources) -}}
    {{- $problems = append $problems "rbac.discoverGroups, rbac.extraApiGroups and rbac.extraResources need rbac.create=true: they add to the chart's role" -}}
  {{- end -}}
  {{- if not (or .serviceAccount.create .serviceAccount.name) -}}
    {{- $problems = append $problems "serviceAccount.create=false needs serviceAccount.name" -}}
  {{- end -}}

  {{- if and .networkPolicy.enabled (not .networkPolicy.metricsFrom) -}}
    {{- $problems = append $problems "networkPolicy.enabled needs networkPolicy.metricsFrom: without it Prometheus is shut out" -}}
  {{- end -}}
  {{- if and .networkPolicy.enabled .audit.enabled (not .networkPolicy.auditFrom) -}}
    {{- $problems = append $problems "networkPolicy.enabled with audit.enabled needs networkPolicy.auditFrom: without it the API server is shut out" -}}
  {{- end -}}

  {{- $endpoint := .serviceMonitor.endpoint | default dict -}}
  {{- if and $monitor .web.existingSecret (not $endpoint.scheme) -}}
    {{- $problems = append $problems "web.existingSecret changes how Prometheus must scrape: set serviceMonitor.endpoint.scheme, and its tlsConfig or basicAuth" -}}
  {{- end -}}
  {{- if or (hasKey $endpoint "honorLabels") (hasKey $endpoint "port") -}}
    {{- $problems = append $problems "serviceMonitor.endpoint cannot set port or honorLabels: without honorLabels the metrics' namespace label would hold the exporter's own namespace" -}}
  {{- end -}}
  {{- if and $google .web.existingSecret (not (.googleManagedPrometheus.endpoint).scheme) -}}
    {{- $problems = append $problems "web.existingSecret changes how Prometheus must scrape: set googleManagedPrometheus.endpoint.scheme, and its tls or basicAuth" -}}
  {{- end -}}
  {{- if and (or $rules $google) .web.disableReport (hasPrefix (include "kube-hotloop.ownRunbooks" $) .runbookBaseUrl) -}}
    {{- $problems = append $problems "web.disableReport turns off the runbooks that the alerts link to: set runbookBaseUrl to a copy of docs/runbooks" -}}
  {{- end -}}
{{- end -}}

{{/* Only a real cluster lists kinds, so plain `helm template` passes. */}}
{{- if $served.Has "v1/Namespace" -}}
  {{- range $kind, $wanted := dict "ServiceMonitor" $monitor "PrometheusRule" $rules -}}
    {{- if and $wanted (not ($served.Has (print "monitoring.coreos.com/v1/" $kind))) -}}
      {{- $problems = append $problems (printf "this cluster has no %s kind: install the Prometheus operator first, or set %s.enabled=false" $kind (untitle $kind)) -}}
    {{- end -}}
  {{- end -}}
  {{- if and $google (not ($served.Has "monitoring.googleapis.com/v1/PodMonitoring")) -}}
    {{- $problems = append $problems "this cluster has no PodMonitoring kind: turn on managed collection first, or set googleManagedPrometheus.enabled=false" -}}
  {{- end -}}
{{- end -}}

{{- with $problems }}{{ fail (print "\n- " (join "\n- " .)) }}{{ end -}}
{{- end -}}
