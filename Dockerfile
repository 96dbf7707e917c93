FROM python:3.12-slim AS build
# For instance: docker build --build-arg EXTRAS="[embeddings]" .
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml README.md ./
COPY learner learner
COPY migrations migrations
COPY service service
COPY src src
RUN python -m venv /opt/sparseband \
    && case "$EXTRAS" in *torch*) /opt/sparseband/bin/pip install --no-cache-dir torch \
        --index-url https://download.pytorch.org/whl/cpu;; esac \
    && /opt/sparseband/bin/pip install --no-cache-dir ".${EXTRAS}"

FROM python:3.12-slim
RUN useradd --uid 10001 --home-dir /data --create-home sparseband
COPY --from=build /opt/sparseband /opt/sparseband
ENV PATH=/opt/sparseband/bin:$PATH \
    SPARSEBAND_HOST=0.0.0.0 \
    SPARSEBAND_PORT=8765 \
    SPARSEBAND_DATABASE=sqlite:////data/sparseband.db
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8765
# An empty ProxyHandler keeps HTTP_PROXY from sending the check elsewhere.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"SPARSEBAND_PORT\"]}/healthz')"]
ENTRYPOINT ["sparseband"]
CMD ["serve"]
