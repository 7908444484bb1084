#!/bin/sh
# instrument.sh COMPILER USUAL-COMPILER ARGUMENT... runs the first in place of the second.
compiler=$1
shift 2
# With CmpLog, AFL++ sees what the store compares its input with.
AFL_LLVM_CMPLOG=1 AFL_QUIET=1 exec "$compiler" "$@"
