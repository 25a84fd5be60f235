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
  read_only: true
  tmpfs: [/tmp]
  volumes:
    # Only to see how full Redis's disk is. Its files are readable by Redis alone.
    - data:/redis:ro
    # Filled from the image at first. It keeps what another processor has to compile again.
    - kernels:/home/basketry/.cache/basketry

x-redis: &redis
  BASKETRY_REDIS_URL: redis://:${REDIS_PASSWORD:?}@redis:6379
  BASKETRY_REDIS_FOLDER: /redis

services:
  api:
    <<: *basketry
    command: [api, --host, 0.0.0.0]
    environment:
      <<: *redis
      BASKETRY_API_KEYS: ${BASKETRY_API_KEYS:?set it in .env, as docs/operations.md shows}
    # So that it stops first, and nothing is deleted after the workers have gone.
    depends_on: [worker]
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
    environment: *redis
    depends_on:
      redis:
        condition: service_healthy
    # A worker that stops waits for Redis to drop deleted data from its file.
    stop_grace_period: 2m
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
      # On another processor than the build's, the first start compiles the kernels again.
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
      - always
      - --aof-use-rdb-preamble
      - "no"
      - --auto-aof-rewrite-min-size
      - 512mb
      - --rdbcompression
      - "no"
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      # Redis does not see its container's limit, and the storage budget follows maxmemory.
      - --maxmemory
      - ${REDIS_MEMORY:-0}
    mem_limit: ${REDIS_MEMORY:-0}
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
  kernels:
