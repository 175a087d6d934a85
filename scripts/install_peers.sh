#!/usr/bin/env bash
# Installs the outside programs that the full test suite uses, from conda-forge, Debian,
# PyPI, npm and huggingface.co. Needs micromamba and about 6 GB. A program is installed again
# only if its function below has changed, such as for a new version.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
peers=${DBWAPI_PEERS:-$HOME/.cache/aidbwapi-bridge}
mkdir -p "$peers"
cd "$peers"

conda_env() {
  micromamba create --quiet --yes --prefix "$peers/$1" --override-channels -c conda-forge "${@:2}"
}

install_llama() {
  conda_env llama llama.cpp=9222
}

install_mecha() {
  conda_env mecha python=3.14.8 pip=26.2.1  # Older Pythons get a mecha that stops at older versions.
  mecha/bin/python -m pip install --quiet mecha==0.107.0 beet==0.121.2
}

install_node() {
  conda_env node nodejs=22.22.3
  PATH="$peers/node/bin:$PATH" npm install --silent --prefix node/packages \
    mineflayer@4.39.0 minecraft-protocol@1.68.0 prismarine-chat@1.13.0 \
    @jsprismarine/brigadier@0.14.1
}

install_rclone() {
  conda_env rclone rclone=1.73.3
}

install_vercel() {
  PATH="$peers/node/bin:$PATH" npm install --silent --prefix vercel \
    ai@7.1.21 @ai-sdk/openai@4.0.145 zod@4.6.7
}

install_windows() {
  conda_env windows --platform win-64 python=3.11.16  # 3.12 needs a call that Wine 8 lacks.
  WINEDEBUG=-all WINEPREFIX="$peers/windows/prefix" wine winecfg -v win10
}

if ! command -v wine >/dev/null; then
  apt-get update -qq && apt-get install -qq --yes --no-install-recommends wine wine64
fi

for name in llama mecha node rclone vercel windows; do
  recipe=$(declare -f "install_$name")
  if [ ! -e "$name.done" ] || [ "$(<"$name.done")" != "$recipe" ]; then
    echo "Installing $name into $peers"
    rm -rf "${peers:?}/$name" "$name.done"
    "install_$name"
    echo "$recipe" >"$name.done"
  fi
done
# Downloads the model. It runs in the project's environment, since it imports the tests' package.
PYTHONPATH=$root/scripts python3 -c 'from environment import run_rig; run_rig("local_model")'

if ! command -v javac >/dev/null; then
  apt-get update -qq && apt-get install -qq --yes default-jdk-headless
fi
if ! command -v rhino >/dev/null || [ ! -x /usr/sbin/sshd ]; then
  apt-get update -qq && apt-get install -qq --yes --no-install-recommends rhino openssh-server
fi
if ! command -v chromium >/dev/null; then
  apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium
fi
mkdir -p /run/sshd
ln -sf /usr/sbin/sshd sshd  # The tests look here and on PATH, which may lack /usr/sbin.
