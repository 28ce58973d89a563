FROM debian:trixie-slim

# certificates.crt holds the authorities that the build trusts. It may be empty.
COPY install.sh certificates.crt /opt/build/

# libnss-myhostname resolves localhost with no /etc/hosts. The label tells DockerRuntime, which can
# then skip the engine's network set-up: nearly half of a container's start.
RUN sh /opt/build/install.sh apt bash ca-certificates curl fonts-noto-cjk libnss-myhostname \
      node-typescript nodejs procps python3 python3-venv \
 && echo sandbox:x:10001:10001::/tmp/home:/bin/bash >>/etc/passwd \
 && echo sandbox:x:10001: >>/etc/group \
 && python3 -m venv /opt/venv
LABEL dev.langchain4j.sandbox.resolves-localhost=true
ENV PATH=/opt/venv/bin:$PATH MPLCONFIGDIR=/tmp/.matplotlib

COPY requirements.txt /opt/build/
RUN sh /opt/build/install.sh pip --only-binary :all: --requirement /opt/build/requirements.txt

# Additions

COPY sandbox_font_cache.py /opt/build/
RUN python /opt/build/sandbox_font_cache.py
USER 10001:10001
