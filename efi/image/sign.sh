#!/bin/sh
# Usage: sign.sh KEY CERTIFICATE PROBE.efi SIGNED.efi
# Signs the probe for Secure Boot, and checks the result. The certificate may be PEM or DER.
set -eu

key=$1 certificate=$2 probe=$3 signed=$4

refuse() {
    echo "sign: $1" >&2
    exit 1
}

if [ -z "$key" ] || [ -z "$certificate" ]; then
    refuse "name the private key and its certificate: make sign KEY=db.key CERT=db.pem"
fi
[ -r "$key" ] || refuse "cannot read the key '$key'"
[ -r "$certificate" ] || refuse "cannot read the certificate '$certificate'"

trap 'rm -f "$signed.pem" "$signed.new"' EXIT
openssl x509 -in "$certificate" -out "$signed.pem" 2>/dev/null || refuse "'$certificate' is not an X.509 certificate"
sbsign --key "$key" --cert "$signed.pem" --output "$signed.new" "$probe" ||
    refuse "could not sign: is '$key' the private key of '$certificate'?"
sbverify --cert "$signed.pem" "$signed.new"
mv "$signed.new" "$signed"
