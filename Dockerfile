# BASE is any Debian-based image whose python3 is 3.14, with venv.
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends binutils
RUN python3 -m venv /opt/installer && /opt/installer/bin/pip install --upgrade pip
COPY . /source
RUN python3 -m venv --without-pip /opt/deepspeech \
    && /opt/installer/bin/pip --python /opt/deepspeech/bin/python install "/source[serve]"
# The libraries' own tests, tools and debugging symbols, and ONNX Runtime's copy for C programs, are 130 MB.
RUN cd /opt/deepspeech/lib/python3*/site-packages \
    && find numba numpy -type d -name tests -prune -exec rm -r {} + \
    && rm -rf onnxruntime/capi/libonnxruntime.so* onnxruntime/quantization onnxruntime/tools onnxruntime/transformers \
    && find av llvmlite numba -name "*.so" -exec strip --strip-unneeded {} +
# This fetches the default model's encoder and compiles the search. numba keys its cache on the processor, so it
# compiles for the baseline that every host has. Only the encoder's int8 copy is needed afterwards.
RUN NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/deepspeech/compiled XDG_CACHE_HOME=/opt/deepspeech/cache \
    /opt/deepspeech/bin/deepspeech transcribe --model english /source/examples/river.wav \
    && rm /opt/deepspeech/cache/deepspeech/encoders/*/model.safetensors \
    && chmod -R a+rX /opt/deepspeech/cache && chown -R 65532 /opt/deepspeech/cache
COPY docker/start.sh /opt/deepspeech/

FROM ${BASE}
COPY --from=build /opt/deepspeech /opt/deepspeech
ENV PATH=/opt/deepspeech/bin:$PATH NUMBA_CPU_NAME=generic XDG_CACHE_HOME=/opt/deepspeech/cache
ENV DEEPSPEECH_HOST=0.0.0.0 DEEPSPEECH_PORT=2700
USER 65532:65532
WORKDIR /data
# Uploads wait here, even when the rest is read-only.
VOLUME /tmp
EXPOSE 2700
HEALTHCHECK CMD python -c "import http.client as h; c = h.HTTPConnection('127.0.0.1', $DEEPSPEECH_PORT, 5); \
    c.request('GET', '/health'); assert c.getresponse().status == 200"
ENTRYPOINT ["/bin/sh", "/opt/deepspeech/start.sh"]
CMD ["serve"]
