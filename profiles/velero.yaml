name: velero
controllers: ["*"]
# It reports progress up to once a second, and raises the total as it finds more.
timers:
  - resource: backups.velero.io
    field: .status.progress
    everySeconds: 0.5
    source: vmware-tanzu/velero pkg/backup/backup.go BackupWithResolvers
  - resource: restores.velero.io
    field: .status.progress
    everySeconds: 0.5
    source: vmware-tanzu/velero pkg/restore/restore.go execute
  - resource: podvolume*.velero.io
    field: .status.progress
    everySeconds: 0.5
    source: vmware-tanzu/velero pkg/controller/pod_volume_backup_controller.go OnDataPathProgress
  - resource: data*loads.velero.io
    field: .status.progress
    everySeconds: 0.5
    source: vmware-tanzu/velero pkg/controller/data_upload_controller.go OnDataUploadProgress
