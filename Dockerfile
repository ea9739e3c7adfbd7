FROM python:3.11-slim-bookworm

ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1 MOUSELAB_DATA=/data

RUN useradd --create-home --uid 1000 mouselab && install --directory --owner mouselab --mode 700 /data

WORKDIR /src
COPY . .
# .ci/deployment reads this line, HEALTHCHECK and CMD, and runs them.
RUN pip install --constraint constraints.txt ".[postgres]"

USER mouselab
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["mouselab", "serve", "--host", "0.0.0.0", "--port", "8000"]
