#!/bin/sh
# Writes docker/.env, with new random passwords, for compose.yaml.
set -eu
login=${1:?give the email address that you will sign in with}
file=$(dirname "$0")/.env
if [ -e "$file" ]; then
    echo "$file is already there, and the volumes depend on its passwords. Edit it instead." >&2
    exit 1
fi
umask 077
{
    echo "LABEL_STUDIO_USERNAME=$login"
    for name in LABEL_STUDIO_PASSWORD STUDIO_TOKEN POSTGRES_PASSWORD REDIS_PASSWORD DPBD_SECRET; do
        echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
    done
} >"$file"
echo "Wrote $file. It has your password for Label Studio, and the dashboard's secret."
