#!/bin/sh
# The program never runs as root.
set -e
if [ "$(id -u)" = 0 ]; then
  chown research:research /data
  exec setpriv --reuid research --regid research --clear-groups --no-new-privs env HOME=/home/research "$@"
fi
exec "$@"
