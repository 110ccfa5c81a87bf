# The server waits until it has a token. docs/nightly.md shows how to make one.
apiVersion: v1
kind: Service
metadata:
  name: mirfuzz
spec:
  selector:
    app: mirfuzz-server
  ports:
    - name: http
      port: 8642
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: mirfuzz
spec:
  serviceName: mirfuzz
  # SQLite has one writer.
  replicas: 1
  selector:
    matchLabels:
      app: mirfuzz-server
  template:
    metadata:
      labels:
        app: mirfuzz-server
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: server
          image: mirfuzz
          workingDir: /data
          command:
            - sh
            - -c
            - |
              until mirfuzz token list 2>/dev/null | grep -q .; do sleep 5; done
              exec mirfuzz serve --listen 0.0.0.0:8642
          ports:
            - name: http
              containerPort: 8642
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
