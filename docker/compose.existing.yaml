# The backend alone, for a Label Studio that already runs. Jobs run in local processes, with no Redis.
name: dpbd-existing

services:
  backend:
    build: { context: .., dockerfile: docker/Dockerfile }
    command: [dpbd, serve]
    init: true
    restart: unless-stopped
    environment:
      LABEL_STUDIO_URL: ${LABEL_STUDIO_URL:?such as http://host.docker.internal:8080}
      LABEL_STUDIO_API_KEY: ${LABEL_STUDIO_API_KEY:?a personal access token}
      DPBD_SECRET: ${DPBD_SECRET:-} # if empty, one is generated into /data/secret
      DPBD_BACKEND_URL: ${DPBD_BACKEND_URL:-}
      DPBD_PUBLIC_URL: ${DPBD_PUBLIC_URL:-http://localhost:9090}
      DPBD_STUDIO_PUBLIC_URL: ${DPBD_STUDIO_PUBLIC_URL:-}
      DPBD_ENCODER: ${DPBD_ENCODER:-}
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports: ["${LISTEN_ON:-127.0.0.1}:9090:9090"]
    volumes: ["dpbd:/data"]

volumes:
  dpbd:
