repo:
  namespace: fullrate
  api: v2.0
