{{- include "kube-hotloop.check" . -}}
{{- $name := include "kube-hotloop.fullname" . -}}
{{- $auditProof := ternary "token" "client-ca.crt" (eq .Values.audit.authentication "token") -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "kube-hotloop.labels" (list .) | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "kube-hotloop.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "kube-hotloop.labels" (list . .Values.podLabels) | nindent 8 }}
      annotations:
        checksum/config: {{ toYaml .Values.config | sha256sum }}
        {{- range $key, $value := .Values.podAnnotations }}
        {{ quote $key }}: {{ quote $value }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "kube-hotloop.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if and (gt (int .Values.replicas) 1) (not .Values.affinity) }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "kube-hotloop.selector" . | nindent 20 }}
      {{- end }}
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: kube-hotloop
          {{- with .Values.image }}
          image: {{ print .repository (ternary (print ":" (.tag | default $.Chart.AppVersion)) (print "@" .digest) (empty .digest)) | quote }}
          imagePullPolicy: {{ .pullPolicy }}
          {{- end }}
          args:
            - serve
            - --web.listen-address=:19409
            - --config=/etc/kube-hotloop/config/config.yaml
            - --log.level={{ .Values.log.level }}
            - --log.format={{ .Values.log.format }}
            {{- with .Values.watchNamespace }}
            - --namespace={{ . }}
            {{- end }}
            {{- if .Values.watchSecrets }}
            - --watch-secrets
            {{- end }}
            {{- if .Values.web.existingSecret }}
            - --web.config.file=/etc/kube-hotloop/web/web-config.yaml
            {{- end }}
            {{- if .Values.web.disableReport }}
            - --web.disable-report
            {{- end }}
            {{- if .Values.audit.enabled }}
            - --audit.listen-address=:19410
            - --audit.tls-cert-file=/etc/kube-hotloop/audit/tls.crt
            - --audit.tls-key-file=/etc/kube-hotloop/audit/tls.key
            - --audit.{{ trimSuffix ".crt" $auditProof }}-file=/etc/kube-hotloop/audit/{{ $auditProof }}
            {{- end }}
            {{- if .Values.logs.controllers }}
            - --logs.controllers
            {{- end }}
            {{- range .Values.logs.namespaces }}
            - --logs.namespace={{ . }}
            {{- end }}
            {{- with .Values.logs.selector }}
            - {{ print "--logs.selector=" . | quote }}
            {{- end }}
            {{- with .Values.logs.maxStreams }}
            - --logs.max-streams={{ int . }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: metrics
              containerPort: 19409
            {{- if .Values.audit.enabled }}
            - name: audit
              containerPort: 19410
            {{- end }}
          {{- /* The probes answer plain HTTP without credentials, whatever the web config asks of other routes. */}}
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- /* Patient, because a restart lists the whole cluster again. */}}
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/kube-hotloop/config, readOnly: true}
            {{- if .Values.web.existingSecret }}
            - {name: web, mountPath: /etc/kube-hotloop/web, readOnly: true}
            {{- end }}
            {{- if .Values.audit.enabled }}
            - {name: audit, mountPath: /etc/kube-hotloop/audit, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ $name }}
        {{- with .Values.web.existingSecret }}
        - name: web
          secret:
            secretName: {{ quote . }}
        {{- end }}
        {{- if .Values.audit.enabled }}
        - name: audit
          secret:
            secretName: {{ .Values.audit.existingSecret | default (include "kube-hotloop.auditName" .) | quote }}
            items:
              {{- range list "tls.crt" "tls.key" $auditProof }}
              - {key: {{ . }}, path: {{ . }}}
              {{- end }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
