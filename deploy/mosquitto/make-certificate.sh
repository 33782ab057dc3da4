#!/usr/bin/env bash
# For a mine with no certificate authority: make FILE.pem and FILE.key in the present folder,
# and ca.pem and ca.key the first time. Keep ca.key off the gateways.
#
#   make-certificate.sh broker gateway.mine.lan 10.0.0.5    a server, with its names and addresses
#   make-certificate.sh client                              a client, which has none
set -euo pipefail
umask 077

if [[ ! ${1:-} =~ ^[[:alnum:]][[:alnum:]._-]*$ || $1 == ca ]]; then
    echo "usage: make-certificate.sh FILE [NAME_OR_ADDRESS...]" >&2
    exit 1
fi
file=$1
shift
if [[ -e $file.key ]]; then
    echo "$file.key exists; move it away to make a new one" >&2
    exit 1
fi

make() {
    local name=$1
    shift
    openssl req -config /dev/null -x509 -newkey rsa:2048 -noenc -subj "/CN=pitwatch $name" \
        -keyout "$name.key" -out "$name.pem" -addext subjectKeyIdentifier=hash "$@"
    chmod 644 "$name.pem"
}

if [[ ! -e ca.pem && ! -e ca.key ]]; then
    make ca -days 7300 -addext basicConstraints=critical,CA:true -addext keyUsage=critical,keyCertSign
fi

names=
for name; do
    if [[ $name =~ ^[0-9.]+$ || $name == *:* ]]; then names+=,IP:$name; else names+=,DNS:$name; fi
done
purpose=(-addext extendedKeyUsage=clientAuth)
if [[ $names ]]; then
    purpose=(-addext extendedKeyUsage=serverAuth -addext "subjectAltName=${names#,}")
fi
make "$file" -days 1825 -CA ca.pem -CAkey ca.key -addext authorityKeyIdentifier=keyid "${purpose[@]}"
