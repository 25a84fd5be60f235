# Write the two secrets to .env first: docs/operations.md has the command.
# More workers: docker compose up --detach --scale worker=4
name: basketry

x-basketry: &basketry
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  depends_on:
    redis:
      condition: service_healthy

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?}@redis:6379

services:
  api:
    <<: *basketry
    command: [api, --host, 0.0.0.0]
    environment:
      BASKETRY_REDIS_URL: *redis-url
      BASKETRY_API_KEYS: ${BASKETRY_API_KEYS:?set it in .env, as docs/operations.md shows}
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, store]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/healthz")
      interval: 10s
      start_period: 30s

  worker:
    <<: *basketry
    command: [worker]
    environment:
      BASKETRY_REDIS_URL: *redis-url
    networks: [store]
    healthcheck:
      # A worker is registered with RQ only while it is warm and its heartbeat lasts.
      test:
        - CMD
        - python
        - -c
        - |
          import os, redis, rq, socket
          workers = rq.Worker.all(redis.from_url(os.environ["BASKETRY_REDIS_URL"]))
          assert socket.gethostname() in [worker.hostname for worker in workers]
      interval: 30s
      # On another processor than the build's, the kernels are compiled again.
      start_period: 5m

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?}
      - --appendonly
      - "yes"
      - --appendfsync
      - "no"
      - --auto-aof-rewrite-min-size
      - 512mb
      - --rdbcompression
      - "no"
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    volumes: ["data:/data"]
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep PONG]
      interval: 5s
      start_period: 2m

networks:
  store:
    internal: true

volumes:
  data:
