# A replicated group of three, each with its own volume. Sentinel clients find its primary at cairn:6379, under the name cairn.
# Push the image to your registry, name it below, then:
#   kubectl create secret generic cairn --from-literal=password="$PASSWORD" --from-literal=cluster-secret="$(openssl rand -hex 32)"
#   kubectl apply -f kubernetes.yaml
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: cairn
spec:
  serviceName: cairn
  # For one server, make this 1, and take out the --cluster-* arguments and the PodDisruptionBudget.
  replicas: 3
  # No pod is ready before the group is founded, and that needs all of them.
  podManagementPolicy: Parallel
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
      # Two pods on one machine would be lost together.
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  app.kubernetes.io/name: cairn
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
            # Clients are given these names. With the namespace in them, they resolve in the whole cluster.
            - --cluster-peers
            - cairn-0.cairn.$(NAMESPACE).svc:6379,cairn-1.cairn.$(NAMESPACE).svc:6379,cairn-2.cairn.$(NAMESPACE).svc:6379
            - --cluster-announce-ip
            - $(POD).cairn.$(NAMESPACE).svc
            - --cluster-secret
            - $(CAIRN_CLUSTER_SECRET)
          env:
            - name: CAIRN_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: cairn
                  key: password
            - name: REDISCLI_AUTH # for `kubectl exec cairn-0 -- cairn cluster status localhost`
              value: $(CAIRN_PASSWORD)
            - name: CAIRN_CLUSTER_SECRET
              valueFrom:
                secretKeyRef:
                  name: cairn
                  key: cluster-secret
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
          ports:
            - name: redis
              containerPort: 6379
            - name: bus
              containerPort: 16379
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
          # A pod is ready once it is in sync, so a rolling update waits for that before it stops the next.
          readinessProbe:
            httpGet:
              path: /ready?role=any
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
  # The pods must find each other before they can be ready.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: cairn
  ports:
    - name: redis
      port: 6379
      targetPort: redis
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cairn
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cairn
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
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: cairn
      ports:
        - port: bus
