#!/bin/bash
# A store that holds nothing, and meets a set with the command that is its argument.
# It writes its own id and a helper's to the file "pids".

sleep 600 >/dev/null &
echo "$$ $!" >>pids

while read -r call; do
    [[ $call =~ \"op\":\"([a-z_]+)\".*\"id\":([0-9]+) ]]
    op=${BASH_REMATCH[1]} id=${BASH_REMATCH[2]} result=ok
    case $op in
    get) result=no ;;
    set) echo 'my last words' >&2 && eval "$1" ;;
    esac
    printf '{"id":%d,"result":"%s","protocol":1,"name":"unruly","methods":%s}\n' \
        "$id" "$result" '["get","set","add","delete","delete_if"]'
done
