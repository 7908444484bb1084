# shellcheck shell=bash disable=SC2154 # harness/servers sets kind, front and dir
# The ready disruptions of harness/servers. Each has NAME_begin and NAME_end.
#
# A replica is one more server, in a folder within the first. A failover turns the target's socket
# into a link to the replica's, as an address would be moved.

restart_begin() { crash; }
restart_end() { running || launch; }

freeze_begin() { signal_server STOP; }
freeze_end() { signal_server CONT; }

# Each kind has KIND_prepare_primary; KIND_clone PRIMARY, to fill a new $dir; KIND_follow PRIMARY;
# KIND_catch_up PRIMARY; KIND_cut; KIND_promote; and KIND_socket. All but the first are run
# for the replica. Some have KIND_await_replica, after which a commit waits for it.

failover_begin() {
    [[ $(type -t "${kind}_clone") ]] || die "$kind has no replica to fail over to"
    local primary=$dir replica
    "${kind}_prepare_primary"
    replica=$(mktemp -d "$front/replica.XXXX")
    cp -P "$primary"/{options,*.pem,redis-server} "$replica" 2>/dev/null || true
    dir=$replica "${kind}_clone" "$primary"
    dir=$replica launch
    dir=$replica "${kind}_follow" "$primary"
    "$@"
    dir=$replica "${kind}_catch_up" "$primary"
    dir=$replica "${kind}_cut"
    echo "$replica" >"$front/successor"
}

failover_end() {
    [[ -f $front/successor ]] || return 0
    local old=$dir
    crash
    mv "$front/successor" "$front/primary"
    dir=$(<"$front/primary")
    "${kind}_promote"
    ln -sfn "$dir/$("${kind}_socket")" "$front/$("${kind}_socket")"
    [[ $old == "$front" ]] || rm -rf "$old"
}

sync_failover_begin() {
    [[ $(type -t "${kind}_await_replica") ]] || die "$kind has no synchronous replica"
    failover_begin "${kind}_await_replica"
}
sync_failover_end() { failover_end; }

# await WHAT COMMAND...
await() {
    local deadline=$((SECONDS + 60))
    until "${@:2}"; do
        ((SECONDS < deadline)) || die "$kind's replica did not $1: $(tail -n 20 "$dir/log")"
        sleep 0.02
    done
}

# Redis and MariaDB replicate only over TCP. This is a port of the loopback that nothing is using.
free_port() {
    local port
    until port=$((20000 + RANDOM % 12000)) && ! grep -qi "$(printf ':%04x ' "$port")" /proc/net/tcp*; do
        continue
    done
    echo "$port"
}

postgres_sql() { psql -XAtq -v ON_ERROR_STOP=1 -h "$dir" -p 5432 -U kit -d postgres -c "$1"; }
postgres_says() { [[ $(postgres_sql "$1") == t ]]; }
postgres_set() { postgres_sql "ALTER SYSTEM SET $1" && postgres_says 'SELECT pg_reload_conf()'; }

postgres_socket() { echo .s.PGSQL.5432; }
postgres_prepare_primary() { :; }
postgres_clone() {
    ((EUID)) || chown nobody "$dir"
    (exec_unprivileged pg_basebackup -h "$1" -p 5432 -U kit -D "$dir/data" -R -c fast --no-sync)
}
postgres_follow() {
    await connect postgres_says "SELECT status = 'streaming' FROM pg_stat_wal_receiver"
}
postgres_await_replica() {
    postgres_set "synchronous_standby_names = '*'"
    await "become synchronous" postgres_says "SELECT sync_state = 'sync' FROM pg_stat_replication"
    # The checkpointer is what tells commits to wait, and it reads the setting before this.
    postgres_sql CHECKPOINT
}
postgres_catch_up() {
    local written
    written=$(dir=$1 postgres_sql 'SELECT pg_current_wal_flush_lsn()')
    await "catch up" postgres_says "SELECT pg_last_wal_receive_lsn() >= '$written'"
}
postgres_cut() {
    postgres_set "primary_conninfo = ''"
    await disconnect postgres_says 'SELECT count(*) = 0 FROM pg_stat_wal_receiver'
}
postgres_promote() { postgres_says 'SELECT pg_promote()' || die "postgres was not promoted"; }

mysql_sql() { mariadb --no-defaults -N -S "$dir/socket" -u root -e "$1"; }
mysql_says() { [[ $(mysql_sql "$1") == *"$2" ]]; }
mysql_apply() { await "catch up" mysql_says "SELECT master_gtid_wait('$1', 1)" 0; }
mysql_listen() {
    printf '%s\n' --skip-networking=0 "--port=$(free_port)" "--server-id=$SRANDOM" \
        >>"$dir/options"
}

mysql_socket() { echo socket; }
# The first time, this takes a restart. Over TCP, only the replica may log in.
mysql_prepare_primary() {
    mysql_says 'SELECT @@log_bin' 1 && return
    mysql_sql "DELETE FROM mysql.global_priv WHERE host != 'localhost'; FLUSH PRIVILEGES;
        CREATE USER replica@'127.0.0.1'; GRANT REPLICATION SLAVE ON *.* TO replica@'127.0.0.1'"
    printf '%s\n' --log-bin=bin --relay-log=relay --log-slave-updates --skip-name-resolve \
        --bind-address=127.0.0.1 >>"$dir/options"
    mysql_listen
    crash
    launch
}
# The files of a frozen server are those of one that has crashed.
mysql_clone() {
    dir=$1 signal_server STOP
    cp -a "$1/data" "$dir/data" || rm -rf "$dir/data"
    dir=$1 signal_server CONT
    mysql_listen
}
mysql_follow() {
    mysql_sql "SET GLOBAL rpl_semi_sync_slave_enabled = ON, GLOBAL gtid_slave_pos = @@gtid_binlog_pos;
        CHANGE MASTER TO master_host = '127.0.0.1', master_user = 'replica',
            master_port = $(dir=$1 mysql_sql 'SELECT @@port'), master_use_gtid = slave_pos;
        START SLAVE"
    await connect mysql_says "SHOW STATUS LIKE 'Slave_running'" ON
}
mysql_await_replica() {
    mysql_sql "SET GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC,
        GLOBAL rpl_semi_sync_master_timeout = 86400000, GLOBAL rpl_semi_sync_master_enabled = ON"
}
mysql_catch_up() {
    mysql_apply "$(dir=$1 mysql_sql 'SELECT @@gtid_binlog_pos')"
}
mysql_cut() { mysql_sql 'STOP SLAVE IO_THREAD'; }
mysql_promote() {
    local received
    received=$(mariadb --no-defaults -S "$dir/socket" -u root -e 'SHOW SLAVE STATUS\G' |
        sed -n 's/^ *Gtid_IO_Pos: //p')
    mysql_apply "$received"
    mysql_sql 'STOP SLAVE; RESET SLAVE ALL'
}

redis_do() { redis-cli -e -s "$dir/socket" "$@" >/dev/null; }
redis_info() { redis-cli -s "$dir/socket" info replication | sed -n "s/^$1:\(.*\)\r/\1/p"; }
redis_says() { [[ $(redis_info "$1") == "$2" ]]; }
redis_has_reached() { (($(redis_info slave_repl_offset) >= $1)); }

redis_socket() { echo socket; }
redis_prepare_primary() {
    free_port >"$dir/port"
    redis_do config set port "$(<"$dir/port")" repl-diskless-sync no
}
redis_clone() { :; }
redis_follow() {
    redis_do replicaof 127.0.0.1 "$(<"$1/port")"
    await connect redis_says master_link_status up
}
redis_catch_up() { await "catch up" redis_has_reached "$(dir=$1 redis_info master_repl_offset)"; }
# The primary has no password, so it turns away a replica that gives one.
redis_cut() { redis_do config set masterauth cut && redis_do client kill type master; }
redis_promote() { redis_do replicaof no one && redis_do config set masterauth ''; }
