# From the repository's root: docker build -f docker/Dockerfile -t dpbd .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/dpbd && /opt/dpbd/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/dpbd /opt/dpbd
RUN useradd --uid 10001 --create-home dpbd && install -d -o dpbd -m 700 /data
USER 10001
WORKDIR /home/dpbd
ENV PATH=/opt/dpbd/bin:$PATH DPBD_DATA_DIR=/data DPBD_HOST=0.0.0.0 HF_HOME=/data/encoders
VOLUME /data
EXPOSE 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9090/health')"]
CMD ["dpbd", "serve"]
