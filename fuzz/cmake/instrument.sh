#!/bin/sh
# instrument.sh COMPILER USUAL-COMPILER ARGUMENT... runs the first in place of the second.
compiler=$1
shift 2
AFL_QUIET=1 exec "$compiler" "$@"
