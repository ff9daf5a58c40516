ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
ENV PATH=/opt/research/bin:$PATH PIP_NO_CACHE_DIR=1
COPY requirements.txt .
# PyPI's PyTorch brings gigabytes of CUDA. Take the CPU build from pip's own sources, or else from PyTorch's.
RUN python3 -m venv /opt/research \
    && torch="$(grep '^torch==' requirements.txt)+cpu" \
    && (pip install --no-deps "$torch" || pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$torch") \
    && pip install --compile -r requirements.txt
COPY . .
RUN pip install --compile --no-deps .
# The embedding, ranking and checking models. Of the last two, only the converted forms are kept.
RUN HF_HOME=/opt/research/models python -P deploy/fetch_models.py \
    && rm -rf /opt/research/models/xet /opt/research/models/hub/models--cross-encoder--* \
    && chmod -R a+rX /opt/research/models

FROM ${BASE}
# libseccomp confines the code that a model writes. The base image comes without the standard library's bytecode.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m compileall -q -x 'site-packages|/tests?/' "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" \
    && useradd --create-home --user-group --uid 1000 research \
    && install -d -o research -g research /data
COPY --from=build /opt/research /opt/research
COPY deploy/entrypoint.sh /usr/local/bin/entrypoint
ENV PATH=/opt/research/bin:$PATH \
    RESEARCH_DATA_DIR=/data/research \
    HF_HOME=/data/models \
    STREAMLIT_SERVER_HEADLESS=true \
    PYTHONUNBUFFERED=1 \
    PORT=8501
# With START_AS=root, for a host whose disk belongs to root, the entry point takes over /data and then drops to 1000.
ARG START_AS=1000:1000
USER ${START_AS}
WORKDIR /home/research
VOLUME /data
EXPOSE 8501
HEALTHCHECK --start-period=60s --timeout=10s CMD python -c "import os, http.client as http; \
    server = http.HTTPConnection('127.0.0.1', int(os.environ['PORT'])); server.request('GET', '/api/health'); \
    assert server.getresponse().status == 200"
ENTRYPOINT ["sh", "/usr/local/bin/entrypoint"]
CMD ["sh", "-c", "exec research serve --host 0.0.0.0 --port \"$PORT\""]
