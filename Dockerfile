# BASE is any Debian-based image. If it has no Python 3, Debian's is installed.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS python
RUN command -v python3 || { \
      apt-get update && apt-get install --yes --no-install-recommends python3 && rm -rf /var/lib/apt/lists/*; }

FROM python AS build
RUN python3 -c "import ensurepip" || { apt-get update && apt-get install --yes --no-install-recommends python3-venv; }
RUN python3 -m venv /opt/installer && python3 -m venv --without-pip /opt/deepspeech
COPY . /source
# For a private package index.
ARG PIP_INDEX_URL=https://pypi.org/simple
RUN /opt/installer/bin/pip install --upgrade pip \
 && /opt/installer/bin/pip --python /opt/deepspeech/bin/python install --only-binary :all: --no-binary docopt "/source[serve]"
# numba keys its cache on the processor, so the search is compiled for the baseline that every host has.
ENV NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/deepspeech/compiled
RUN /opt/deepspeech/bin/deepspeech transcribe /source/examples/river.wav

FROM python
COPY --from=build /opt/deepspeech /opt/deepspeech
COPY docker/start.sh /opt/deepspeech/
ENV PATH=/opt/deepspeech/bin:$PATH NUMBA_CPU_NAME=generic DEEPSPEECH_HOST=0.0.0.0
USER 65532:65532
WORKDIR /data
# Large uploads wait here, even when the rest is read-only.
VOLUME /tmp
EXPOSE 2700
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:2700/health', timeout=5)"]
ENTRYPOINT ["/bin/sh", "/opt/deepspeech/start.sh"]
CMD ["serve"]
