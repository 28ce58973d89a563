#!/bin/sh
# Installs packages during the build, and leaves no cache or setting in the image.
#
#   install.sh apt NAME...
#   install.sh pip ARGUMENT...
set -eu

certificates=/opt/build/certificates.crt

with_apt() {
  trust=Acquire::https::Verify-Peer=true
  [ ! -s $certificates ] || trust=Acquire::https::CAInfo=$certificates
  apt-get -o $trust update
  DEBIAN_FRONTEND=noninteractive apt-get -o $trust install --yes --no-install-recommends "$@"
  apt-get clean
  rm -rf /var/lib/apt/lists/*
}

# An index's address may hold a password. The Engine API's builder has no secrets, and records every
# build argument in the image's history except the proxy ones. So pip's settings arrive in a proxy
# argument that nothing here needs: "pip:", then NAME=value lines in base64.
with_pip() {
  case ${FTP_PROXY:-} in
    pip:*)
      while IFS= read -r setting; do
        [ -z "$setting" ] || export "${setting?}"
      done <<SETTINGS
$(printf %s "${FTP_PROXY#pip:}" | base64 -d)
SETTINGS
      unset FTP_PROXY
      ;;
  esac
  [ ! -s $certificates ] || export PIP_CERT=$certificates
  pip install --no-cache-dir --no-input --disable-pip-version-check --progress-bar off --compile "$@"
}

tool=$1
shift
"with_$tool" "$@"
