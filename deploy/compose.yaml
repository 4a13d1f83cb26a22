# Two replicas of a server behind nginx, on http://127.0.0.1:8080/mcp.
#   MCP_AUTH_TOKEN=... MCP_STATE_KEY=... docker compose -f deploy/compose.yaml up --build
name: handrail

x-replica: &replica
  build:
    context: ..
    args:
      SERVER: ${SERVER:-weather}
  environment:
    MCP_TRANSPORT: http
    MCP_HOST: 0.0.0.0
    MCP_AUTH_TOKEN: ${MCP_AUTH_TOKEN:?make one with openssl rand -hex 32}
    MCP_STATE_KEY: ${MCP_STATE_KEY:?make one with openssl rand -hex 32}
    # With no value, these are passed on only where they are set.
    MCP_PUBLIC_URL:
    DATABASE_URL:
    GITHUB_PERSONAL_ACCESS_TOKEN:
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  stop_grace_period: 70s # longer than --timeout, for the drain
  restart: unless-stopped
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health')"]
    interval: 10s

services:
  replica-1: *replica
  replica-2: *replica
  nginx:
    image: nginx:stable-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    restart: unless-stopped
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }
