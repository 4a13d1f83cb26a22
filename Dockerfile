# One server's image:  docker build --build-arg SERVER=weather -t handrail-weather .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir "uv>=0.14,<0.15"
ARG SERVER
WORKDIR /source
COPY constraints.txt .
COPY shared shared
COPY servers/${SERVER} server
ENV PATH=/opt/uv/bin:$PATH
RUN uv venv /app \
    && uv pip install --python /app --no-cache --no-sources --compile-bytecode \
        --constraints constraints.txt "./shared[otel]" "./server" \
    && ln -s "mcp-server-${SERVER}" /app/bin/serve

FROM python
ARG SERVER
RUN useradd --uid 10001 --home-dir /tmp --no-create-home handrail \
    && if [ "$SERVER" = browser ]; then \
        apt-get update \
        && apt-get install -y --no-install-recommends chromium fonts-dejavu-core libatomic1 \
        && rm -rf /var/lib/apt/lists/*; \
    fi
COPY --from=build /app /app
# All that a server writes goes under its home, so a read-only root needs only a tmpfs at /tmp.
ENV PATH=/app/bin:$PATH HOME=/tmp
USER 10001
WORKDIR /tmp
EXPOSE 8000
# tini reaps the processes that a browser orphans.
ENTRYPOINT ["tini", "--", "serve"]
