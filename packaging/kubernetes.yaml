# One Cairn server with its own volume, at cairn:6379. Push the image to your registry, name it below, then:
#   kubectl create secret generic cairn --from-literal=password="$PASSWORD"
#   kubectl apply -f kubernetes.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cairn
spec:
  serviceName: cairn
  # A second pod would be a separate server with other data, not a replica.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cairn
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cairn
    spec:
      automountServiceAccountToken: false
      # A stop may save a snapshot and wait for replicas.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: cairn
          image: registry.example.com/cairn:latest
          args:
            - --requirepass
            - $(CAIRN_PASSWORD)
            # This leaves room under the memory limit for all that is not data.
            - --maxmemory
            - 768mb
            - --http-port
            - "9121"
            - --http-bind
            - 0.0.0.0
          env:
            - name: CAIRN_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: cairn
                  key: password
          ports:
            - name: redis
              containerPort: 6379
            - name: http
              containerPort: 9121
          # /live also answers while the data loads, so a long load needs no startup probe.
          livenessProbe:
            httpGet:
              path: /live
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
            limits:
              cpu: "2"
              memory: 1Gi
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
            # 2.5 times the data, and history-max-size.
            storage: 8Gi
---
apiVersion: v1
kind: Service
metadata:
  name: cairn
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: cairn
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
# The HTTP port has no password, so other pods may not reach it. The node's probes still do.
# Add a rule here for Prometheus.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: cairn
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: cairn
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: redis
