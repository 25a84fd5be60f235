FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY basketry basketry
COPY app app
COPY workers workers
RUN python -m venv /opt/basketry \
    && /opt/basketry/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/basketry /opt/basketry
RUN useradd --uid 10001 --create-home basketry
USER 10001
WORKDIR /home/basketry
ENV PATH=/opt/basketry/bin:$PATH PYTHONUNBUFFERED=1

# Fill the kernel cache now, so that a container is ready in seconds.
RUN python -P -m basketry.command.service workers.main --warm-up-only

EXPOSE 8000
ENTRYPOINT ["basketry"]
CMD ["api", "--host", "0.0.0.0"]
