# Label Studio, PostgreSQL, Redis, the backend and a worker. docs/deployment.md says how to start it.
name: dpbd

x-service: &service
  restart: unless-stopped

x-dpbd: &dpbd
  <<: *service
  build: { context: .., dockerfile: docker/Dockerfile }
  init: true
  volumes: ["dpbd:/data"]

x-health: &health
  interval: 10s
  timeout: 5s
  retries: 6

services:
  postgres:
    <<: *service
    image: postgres:15-alpine
    environment:
      POSTGRES_USER: labelstudio
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-env.sh}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, labelstudio]

  label-studio:
    <<: *service
    image: heartexlabs/label-studio:1.23.2
    # Only a legacy token can be chosen before the first start.
    command: [label-studio, start, --no-browser, --enable-legacy-api-token]
    environment:
      DJANGO_DB: default
      POSTGRE_HOST: postgres
      POSTGRE_PORT: "5432"
      POSTGRE_NAME: labelstudio
      POSTGRE_USER: labelstudio
      POSTGRE_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-env.sh}
      LABEL_STUDIO_USERNAME: ${LABEL_STUDIO_USERNAME:?run docker/make-env.sh}
      LABEL_STUDIO_PASSWORD: ${LABEL_STUDIO_PASSWORD:?run docker/make-env.sh}
      LABEL_STUDIO_USER_TOKEN: ${STUDIO_TOKEN:?run docker/make-env.sh}
      DISABLE_SIGNUP_WITHOUT_LINK: "true"
      # Its network protection stays on, but lets it call the backend in Docker's range, 172.16.0.0/12.
      USE_DEFAULT_BANNED_SUBNETS: "false"
      USER_ADDITIONAL_BANNED_SUBNETS: 0.0.0.0/8,10.0.0.0/8,100.64.0.0/10,127.0.0.0/8,169.254.0.0/16,192.0.0.0/24,192.168.0.0/16,::/0
      COLLECT_ANALYTICS: "false"
      LATEST_VERSION_CHECK: "false"
      FEATURE_FLAGS_OFFLINE: "true"
      SENTRY_DSN: ""
      FRONTEND_SENTRY_DSN: ""
    ports: ["${LISTEN_ON:-127.0.0.1}:8080:8080"]
    volumes: ["label-studio:/label-studio/data"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/health')"]
      start_period: 5m

  # It holds only jobs, which are queued again if it loses them, so it needs no volume.
  redis:
    <<: *service
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?run docker/make-env.sh}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run docker/make-env.sh}
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]

  backend:
    <<: *dpbd
    command: [dpbd, serve]
    environment:
      LABEL_STUDIO_URL: http://label-studio:8080
      LABEL_STUDIO_API_KEY: ${STUDIO_TOKEN:?run docker/make-env.sh}
      DPBD_SECRET: ${DPBD_SECRET:?run docker/make-env.sh}
      DPBD_REDIS_URL: &redis redis://:${REDIS_PASSWORD:?run docker/make-env.sh}@redis:6379
      DPBD_BACKEND_URL: http://backend:9090
      DPBD_PUBLIC_URL: ${DPBD_PUBLIC_URL:-http://localhost:9090}
      DPBD_STUDIO_PUBLIC_URL: ${DPBD_STUDIO_PUBLIC_URL:-http://localhost:8080}
      DPBD_ENCODER: ${DPBD_ENCODER:-}
    ports: ["${LISTEN_ON:-127.0.0.1}:9090:9090"]
    depends_on:
      label-studio: { condition: service_healthy }
      redis: { condition: service_healthy }

  worker:
    <<: *dpbd
    command: [dpbd, worker]
    environment:
      DPBD_REDIS_URL: *redis
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - >-
          import os, socket, redis, rq;
          workers = rq.Worker.all(redis.from_url(os.environ['DPBD_REDIS_URL']));
          assert socket.gethostname() in [worker.hostname for worker in workers]
      start_period: 1m

volumes:
  dpbd:
  label-studio:
  postgres:
