#!/usr/bin/env bash
# Install or upgrade pitwatch from the folder that this script is in, with no network.
# It starts and stops nothing, and changes no site file, store or broker setting.
#
#   sudo ./install.sh            for this machine
#   ./install.sh --root FOLDER   a trial, wholly inside FOLDER, which makes no user
set -euo pipefail
umask 022

fail() {
    echo "$1" >&2
    exit 1
}

root=
if [[ $# == 2 && $1 == --root && $2 ]]; then
    root=$(realpath --canonicalize-missing "$2")
elif (($#)); then
    fail "usage: install.sh [--root FOLDER]"
elif ((EUID)); then
    fail "Run it with sudo, or try it with --root FOLDER"
fi

cd "$(dirname "$0")"
[[ -f SHA256SUMS ]] || fail "$PWD is no installer; make one with deploy/offline/build.sh"
sha256sum --check --quiet SHA256SUMS >&2 || fail "The installer is damaged; copy it again"
declare version arch python_version extras
# shellcheck source=/dev/null
source ./release
[[ $(uname -m) == "$arch" ]] || fail "This installer is for $arch; use the one for $(uname -m)"
python=$(command -v "${PYTHON:-python$python_version}") ||
    fail "This installer needs Python $python_version; install it, or name it in \$PYTHON"
base=$("$python" -c 'import sys; print(sys.base_prefix)')
if [[ -z $root && $base =~ ^/(root|home)/ ]]; then
    fail "The services cannot see $base, which is in a home folder; name another Python in \$PYTHON"
fi

# Each release has its own folder, so a failed upgrade leaves the running one whole.
home=$root/opt/pitwatch
mkdir -p "$home"
release=$(mktemp --directory "$home/$version-XXXX")
trap 'rm -rf "$release"' EXIT
chmod 755 "$release"
"$python" -m venv --without-pip "$release"
PIP_CONFIG_FILE=/dev/null "$release/bin/python" "$(echo wheels/pip-*.whl)/pip" --isolated install \
    --quiet --no-index --no-cache-dir --find-links wheels "pitwatch$extras==$version" ||
    fail "The packages need Python $python_version, glibc 2.28 or later, and room in $home"
"$release/bin/python" -c 'import pitwatch.cli.run, pitwatch.models.bundle' ||
    fail "The new release does not run on this machine; nothing has been changed"
cp -r docs mosquitto prometheus systemd "$release"
sync --file-system "$release"
trap - EXIT

if [[ -L $home/current ]]; then
    ln -sfn "$(readlink "$home/current")" "$home/previous"
fi
ln -sfn "$(basename "$release")" "$home/next"
mv --no-target-directory "$home/next" "$home/current"

# Under /usr/local, so that changes made with systemctl edit outlive an upgrade.
prefix=$root/usr/local
mkdir -p "$prefix"/{bin,lib/systemd/system}
ln -sfn "$home/current/bin/pitwatch" "$prefix/bin/pitwatch"
cp -r systemd/pitwatch-* "$prefix/lib/systemd/system"
install -D -m 644 systemd/sysusers.conf "$root/etc/sysusers.d/pitwatch.conf"
install -D -m 644 systemd/tmpfiles.conf "$root/etc/tmpfiles.d/pitwatch.conf"
if [[ -z $root ]]; then
    systemd-sysusers /etc/sysusers.d/pitwatch.conf
    systemd-tmpfiles --create /etc/tmpfiles.d/pitwatch.conf
    systemctl daemon-reload
fi

echo "pitwatch $version is in $release"
if [[ -L $home/previous ]]; then
    echo "To run it: systemctl try-restart pitwatch-agent pitwatch-console pitwatch-metrics"
else
    echo "Next steps: $home/current/docs/deployment.md"
fi
