# Several replicas behind a proxy, on PostgreSQL and a Chroma server:
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" >> .env
#   docker compose -f compose.replicas.yaml up
name: research-replicas

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    depends_on: [research]
    ports:
      - ${BIND:-127.0.0.1}:${PORT:-8501}:8501
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro

  research:
    extends:
      file: compose.yaml
      service: research
    ports: !reset []
    deploy:
      replicas: ${REPLICAS:-2}
    depends_on:
      postgres:
        condition: service_healthy
      chroma:
        condition: service_healthy
    environment:
      RESEARCH_DATABASE_URL: postgresql://research:${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD of letters and digits in .env}@postgres/research
      RESEARCH_CHROMA_URL: http://chroma:8000
      # Only the proxy reaches a replica, and it sets the client's address itself.
      FORWARDED_ALLOW_IPS: "*"
    networks: [default, storage]

  postgres:
    image: postgres:17
    restart: unless-stopped
    # A replica opens up to 30 connections.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: research
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD of letters and digits in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, research]
      interval: 5s
      start_period: 60s
    networks: [storage]
    volumes:
      - postgres:/var/lib/postgresql/data

  # Chroma has no login, so it has no port and no route out. Our own image keeps its version the same as the client's.
  chroma:
    build: .
    image: research-assistant-chroma
    pull_policy: build
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    command: [chroma, run, --path, /data/chroma, --host, 0.0.0.0, --port, "8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/api/v2/heartbeat')"]
      interval: 5s
    networks: [storage]
    volumes:
      - chroma:/data

networks:
  storage:
    internal: true

volumes:
  data:
  postgres:
  chroma:
