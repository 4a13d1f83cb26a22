# Two replicas of the weather server. For another stateless server, change the name and the image.
#   kubectl create secret generic handrail --from-literal=MCP_AUTH_TOKEN=... --from-literal=MCP_STATE_KEY=...
apiVersion: apps/v1
kind: Deployment
metadata:
  name: handrail-weather
spec:
  replicas: 2
  selector:
    matchLabels: { app: handrail-weather }
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  template:
    metadata:
      labels: { app: handrail-weather }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named `mcp` would otherwise set MCP_PORT
      terminationGracePeriodSeconds: 75 # the pause below, then longer than --timeout
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: server
          image: handrail-weather:0.1.0
          args: [--transport, http, --host, 0.0.0.0, --http-hosts, "handrail-weather,*.svc.cluster.local"]
          envFrom:
            - secretRef: { name: handrail }
          ports:
            - { name: http, containerPort: 8000 }
          readinessProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /health, port: http }
            initialDelaySeconds: 10
          lifecycle:
            preStop:
              exec: { command: [sleep, "5"] } # until the Service has stopped sending here
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: handrail-weather
spec:
  selector: { app: handrail-weather }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: handrail-weather
spec:
  minAvailable: 1
  selector:
    matchLabels: { app: handrail-weather }
