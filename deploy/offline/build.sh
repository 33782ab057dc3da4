#!/usr/bin/env bash
# Build an installer for gateways that have no internet: dist/pitwatch-VERSION-ARCH-pyX.Y.tar.gz.
# Run it with the gateway's version of Python, since pip picks dependencies for the one it runs on.
#
#   [PYTHON=python3.12] [EXTRAS=parquet,train] [OUT=dist] deploy/offline/build.sh [x86_64] [aarch64]
set -euo pipefail

project=$(cd "$(dirname "$0")/../.." && pwd)
python=${PYTHON:-python3}
out=${OUT:-$project/dist}
extras=${EXTRAS:+[$EXTRAS]}
(($#)) || set -- x86_64 aarch64
for arch; do
    if [[ $arch != x86_64 && $arch != aarch64 ]]; then
        echo "$arch: choose x86_64 or aarch64" >&2
        exit 1
    fi
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# The dependencies too, since psychrolib is published only as source.
"$python" -m pip wheel --quiet --wheel-dir "$scratch/built" "$project$extras"
wheel=$(echo "$scratch"/built/pitwatch-*.whl)
version=$(basename "$wheel" | cut -d- -f2)
python_version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
mkdir -p "$out"

for arch; do
    name=pitwatch-$version-$arch-py$python_version
    folder=$scratch/$name
    platforms=(--platform "manylinux2014_$arch")
    for glibc in {17..28}; do
        platforms+=(--platform "manylinux_2_${glibc}_$arch")
    done
    # pip comes too, since Debian's Python has none.
    "$python" -m pip download --quiet --only-binary :all: "${platforms[@]}" \
        --find-links "$scratch/built" --dest "$folder/wheels" "$wheel$extras" pip
    cp -r "$project"/deploy/{systemd,mosquitto,prometheus,offline/install.sh} "$project/docs" "$folder"
    printf 'version=%q\narch=%q\npython_version=%q\nextras=%q\n' \
        "$version" "$arch" "$python_version" "$extras" >"$folder/release"
    (cd "$folder" && find . -type f -print0 | sort -z | xargs -0 sha256sum) >"$scratch/sums"
    mv "$scratch/sums" "$folder/SHA256SUMS"
    tar --create --gzip --owner 0 --group 0 --file "$scratch/archive" -C "$scratch" "$name"
    mv "$scratch/archive" "$out/$name.tar.gz"
    echo "$out/$name.tar.gz"
done
