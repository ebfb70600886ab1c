name: kopf
logs:
  - failed: [failed temporarily, failed permanently, failed with an exception]
    message: '(?:\[(?<key>[\w./:-]+)\] )?\w+ ''(?<reconciler>[^'']+)'' failed (?:temporarily|permanently|with an exception)'
    source: nolar/kopf kopf/_core/actions/execution.py
  - running: [kopf.objects, kopf._core., Initial authentication has been initiated]
    source: nolar/kopf kopf/_core/actions/loggers.py, kopf/_core/engines/activities.py
