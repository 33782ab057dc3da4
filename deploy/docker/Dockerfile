# From the project's folder: docker build -f deploy/docker/Dockerfile -t pitwatch .
FROM python:3.11-slim-bookworm AS build
COPY pyproject.toml README.md /source/
COPY agent /source/agent
COPY training /source/training
COPY exported_models /source/exported_models
RUN python -m venv /opt/pitwatch && /opt/pitwatch/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home pitwatch \
    && install -d -o pitwatch -g pitwatch /var/lib/pitwatch
COPY --from=build /opt/pitwatch /opt/pitwatch
ENV PATH=/opt/pitwatch/bin:$PATH ORT_DISABLE_TELEMETRY=1 PYTHONFAULTHANDLER=1
USER 10001:10001
VOLUME /var/lib/pitwatch
ENTRYPOINT ["pitwatch"]
CMD ["run", "/etc/pitwatch/site.toml"]
